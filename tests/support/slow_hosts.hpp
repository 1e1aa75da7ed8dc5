// Launches of all pairs in which each host has a known capacity, for tests and benchmarks of
// compare.
#pragma once

#include "analysis/compare/compare.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {

// Times over the usual. A pair is as slow as the slowest of its sender, receiver and path.
struct HostCaps {
  int hosts = 8;
  std::map<int, double> sending = {};
  std::map<int, double> receiving = {};
  std::function<double(int, int)> path = [](int, int) { return 1.0; };

  void slow_down(int host, double ratio) { sending[host] = receiving[host] = ratio; }
  [[nodiscard]] double ratio_of(int src, int dst) const {
    return std::max({sending.contains(src) ? sending.at(src) : 1,
                     receiving.contains(dst) ? receiving.at(dst) : 1, path(src, dst)});
  }
};

// With 0.5% noise between launches, and `noise` between pairs.
inline Results launches_with(const HostCaps& caps, int launches, double noise,
                             std::mt19937& random) {
  std::normal_distribution<double> normal;
  Results results;
  for (int run = 0; run < launches; ++run) {
    const double shared = 0.005 * normal(random);
    results.provenance.push_back({.state = RunState::complete});
    Results own = matrix_of(caps.hosts, [&](int src, int dst) {
      return 24 / caps.ratio_of(src, dst) * std::exp(shared + noise * normal(random));
    });
    for (Record& record : own.records) {
      record.run = run;
      results.records.push_back(record);
    }
  }
  return results;
}

// Up to half the hosts, each 15 to 150% slower one way or both.
inline HostCaps random_caps(int hosts, std::mt19937& random) {
  HostCaps caps{hosts};
  for (auto left = 1 + random() % static_cast<unsigned>(hosts / 2); left > 0; --left) {
    const auto host = static_cast<int>(random() % static_cast<unsigned>(hosts));
    if (caps.sending.contains(host) || caps.receiving.contains(host)) continue;
    const double ratio = std::exp(std::uniform_real_distribution(0.14, 0.92)(random));
    const auto ways = random() % 3;
    if (ways != 0) caps.sending[host] = ratio;
    if (ways != 1) caps.receiving[host] = ratio;
  }
  return caps;
}

// Whether each slow host has one change, with its direction and within `tolerance` of its ratio,
// and there is no other change.
inline bool names_just_the_slow_hosts(const ComparisonFacts& facts, const HostCaps& caps,
                                      double tolerance = 0.03) {
  std::map<std::string, std::pair<Direction, double>> truth;
  for (const auto& [host, ratio] : caps.receiving)
    truth[host_name(host)] = {Direction::receive, ratio};
  for (const auto& [host, ratio] : caps.sending)
    truth[host_name(host)] = {caps.receiving.contains(host) ? Direction::both : Direction::send,
                              ratio};
  for (const SweepChange& change : facts.changes) {
    const auto* const scope = std::get_if<change_scope::PairsOfHost>(&change.scope);
    const auto own = scope == nullptr ? truth.end() : truth.find(scope->host);
    if (own == truth.end() || own->second.first != scope->direction ||
        std::abs(change.time_ratio / own->second.second - 1) > tolerance)
      return false;
    truth.erase(own);
  }
  return truth.empty();
}

}  // namespace commgauge::testing
