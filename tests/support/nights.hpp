// Series of runs with a known truth, for tests and benchmarks of the history.
#pragma once

#include "analysis/history/history.hpp"
#include "support/launches.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {

inline std::string night_name(std::size_t night) { return fmt::format("night-{}.json", night); }

inline History history_of_nights(std::size_t nights,
                                 const std::function<Results(std::size_t)>& measure) {
  std::vector<RunDigest> runs;
  for (std::size_t night = 0; night < nights; ++night)
    runs.push_back(digest_of({night_name(night)}, measure(night), {}));
  return history_of(std::move(runs), {}, {});
}

// `plan` with the ratio of each night.
inline History history_of_sweeps(std::size_t nights, LaunchPlan plan, std::mt19937& random,
                                 const std::function<double(std::size_t)>& ratio) {
  plan.launches = 1;
  return history_of_nights(nights, [&](std::size_t night) {
    plan.ratio = ratio(night);
    return launches_of(plan, random);
  });
}

// Every pair of the hosts, with 2% noise between launches and 1% between pairs.
inline Results night_of_links(int hosts, std::mt19937& random,
                              const std::function<double(int, int)>& slowness) {
  std::normal_distribution<double> normal;
  const double launch = 0.02 * normal(random);
  Results results = matrix_of(hosts, [&](int src, int dst) {
    return slowness(src, dst) == 0
               ? 0
               : 24 / slowness(src, dst) * std::exp(launch + 0.01 * normal(random));
  });
  results.provenance = {{.state = RunState::complete}};
  return results;
}

}  // namespace commgauge::testing
