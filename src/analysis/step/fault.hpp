// Separates a slow host from the measurements of the network around it.
#pragma once

#include "analysis/diagnose/facts/fault.hpp"
#include "commgauge/training.hpp"

namespace commgauge {

struct SeparatedFaults {
  std::optional<NetworkFault> price;  // of the slowest host or switch
  Fault priced;                       // the fault that has that price
  std::vector<Fault> unpriced;        // the worst few that are no constant loss of bandwidth
};

// `results` are left as they would be without the slow hosts.
SeparatedFaults separate_faults(Results& results);

}  // namespace commgauge
