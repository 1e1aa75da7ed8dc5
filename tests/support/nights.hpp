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

// Eight hosts, of which h2 sends `ratio(night)` times as slowly. Beside the noise of launches and
// pairs, each host has `host_noise` of its own from night to night.
inline History history_of_one_host(std::size_t nights, double host_noise, std::mt19937& random,
                                   const std::function<double(std::size_t)>& ratio) {
  return history_of_nights(nights, [&](std::size_t night) {
    std::normal_distribution<double> normal;
    std::array<double, 8> senders{};
    for (double& sender : senders) sender = std::exp(host_noise * normal(random));
    senders[2] *= ratio(night);
    return night_of_links(8, random,
                          [&](int src, int) { return senders.at(static_cast<std::size_t>(src)); });
  });
}

inline HostState state_in(const History& history, const std::string& host) {
  return std::ranges::find(history.hosts, host, &HostHistory::host)->state;
}

}  // namespace commgauge::testing
