// Launches of a sweep with known noise and a known change.
#pragma once

#include <cmath>
#include <random>

#include "commgauge/results.hpp"

namespace commgauge::testing {

struct LaunchPlan {
  int launches = 5;
  double launch_noise = 0.03;  // shared by all sizes of a launch
  double row_noise = 0.005;
  double ratio = 1;  // of the times from `from` to `to` bytes
  Bytes from = 8;
  Bytes to = 4 * kibibyte;
};

// Allreduce from 8 bytes to 128 MiB.
inline Results launches_of(const LaunchPlan& plan, std::mt19937& random) {
  std::normal_distribution<double> normal;
  Results results;
  for (int run = 0; run < plan.launches; ++run) {
    results.provenance.push_back({.state = RunState::complete});
    const double shared = plan.launch_noise * normal(random);
    for (Bytes bytes = 8; bytes <= 128 * mebibyte; bytes *= 2) {
      const double time_us = (20 + static_cast<double>(bytes) / 2e4) *
                             (bytes >= plan.from && bytes <= plan.to ? plan.ratio : 1) *
                             std::exp(shared + plan.row_noise * normal(random));
      results.records.push_back({.op = Operation::allreduce,
                                 .ranks = 16,
                                 .bytes = bytes,
                                 .time_us = time_us,
                                 .run = run});
    }
  }
  return results;
}

}  // namespace commgauge::testing
