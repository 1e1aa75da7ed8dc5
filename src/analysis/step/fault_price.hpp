// What a slow host does to one collective.
#pragma once

#include "commgauge/training.hpp"

namespace commgauge {

// The cost model's times at the network's own bandwidth and at the fault's share of it are bounds:
// they take bandwidth to be all that holds the collective back.
struct FaultTimes {
  double healthy_us = 0;
  double faulty_us = 0;
};

// The best estimate between the bounds. The side that was measured stays as it is.
FaultTimes likely_times(const NetworkFault& fault, FaultTimes bounds, Operation op, Shape shape,
                        double bytes, double network_scale);

}  // namespace commgauge
