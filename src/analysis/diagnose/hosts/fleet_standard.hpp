// What a host should reach in a test that many like hosts ran, each by itself.
#pragma once

#include <string>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

struct FleetStandard {
  double GBps = 0;
  double scatter = 0;  // the standard deviation of like hosts, in the logarithm of their rates
  std::size_t fast_hosts = 0;
  double slowest_fast_GBps = 0;
};

// The usual rate of the faster hosts, from one rate for each of two or more. `least_loss` is the
// smallest share of its rate that a faulty host lacks.
FleetStandard fleet_standard(std::vector<double> GBps, double least_loss);

// Empty if the launch does not say.
std::string gpu_model_of(const Provenance& run);

}  // namespace commgauge
