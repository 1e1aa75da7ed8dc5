// Link matrices with planted faults, for tests and benchmarks of the diagnosis.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <set>

#include "analysis/diagnose/assess.hpp"

namespace commgauge::testing {

inline Record link_record(const std::string& src, const std::string& dst, double GBps,
                          Bytes bytes = mebibyte) {
  return {.op = Operation::bandwidth,
          .ranks = 2,
          .src = src,
          .dst = dst,
          .bytes = bytes,
          .time_us = static_cast<double>(bytes) / GBps / 1e3};
}

inline std::string host_name(int index) { return fmt::format("h{}", index); }

// Every directed pair of h0, h1, ... A rate of 0 leaves the pair out.
inline Results matrix_of(int hosts, const std::function<double(int, int)>& GBps) {
  Results results;
  for (int src = 0; src < hosts; ++src) {
    for (int dst = 0; dst < hosts; ++dst) {
      const double rate = src == dst ? 0 : GBps(src, dst);
      if (rate > 0) results.records.push_back(link_record(host_name(src), host_name(dst), rate));
    }
  }
  return results;
}

// Such as "host h2 send slow", for each of these faults or findings.
template <class Faults>
Names keys_of_each(const Faults& faults) {
  Names keys;
  for (const auto& fault : faults) {
    keys.push_back(fmt::format("{} {} {} {}", name_of(fault.kind), fmt::join(fault.endpoints, ","),
                               name_of(fault.direction), name_of(fault.symptom)));
  }
  return keys;
}

inline Names keys_of(const Assessment& assessment) { return keys_of_each(assessment.faults); }
inline Names keys_of(const Diagnosis& diagnosis) { return keys_of_each(diagnosis.findings); }

// 16 to 128 hosts in no order, flat or on two tiers, with 1 to 3% noise. A faulty cluster has up to
// three hosts slowed by 15% or more, two pairs by 35% or more, and an uplink by 30% or more.
class SyntheticCluster {
 public:
  SyntheticCluster(unsigned seed, bool faulty) : random_(seed) {
    hosts_ = std::array{16, 24, 32, 48, 64, 96, 128}.at(pick(7));
    const int per_switch = hosts_ <= 24 ? 4 : std::array{4, 8, hosts_ >= 48 ? 16 : 8}.at(pick(3));
    across_ = pick(2) == 0 ? 1 : between(0.3, 0.8);
    noise_ = between(0.01, 0.03);
    limits_ = pick(2) == 0;
    for (int host = 0; host < hosts_; ++host) switch_of_.push_back(host / per_switch);
    std::ranges::shuffle(switch_of_, random_);
    while (faulty && truth_.empty()) plant();
  }

  [[nodiscard]] const std::set<std::string>& truth() const { return truth_; }
  [[nodiscard]] std::string describe() const {
    return fmt::format("{} hosts on {} switches, across {:.2f}, noise {:.3f}, faults {}", hosts_,
                       std::ranges::max(switch_of_) + 1, across_, noise_,
                       limits_ ? "limit" : "scale");
  }

  Results measure() {
    std::normal_distribution<double> noise(1, noise_);
    return matrix_of(hosts_,
                     [&](int src, int dst) { return 12 * speed(src, dst) * noise(random_); });
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  // A third of the faults are as slight as they may be.
  double factor(double mildest) { return pick(3) == 0 ? mildest : between(0.2, mildest); }
  [[nodiscard]] int switch_of(int host) const {
    return switch_of_.at(static_cast<std::size_t>(host));
  }

  void plant() {
    std::vector<int> free(static_cast<std::size_t>(hosts_));
    std::iota(free.begin(), free.end(), 0);
    std::ranges::shuffle(free, random_);
    if (pick(3) == 0) {
      slow_switch_ = switch_of(free.back());
      uplink_ = factor(0.7);
      std::vector<std::string> names;
      for (int host = 0; host < hosts_; ++host) {
        if (switch_of(host) == slow_switch_) names.push_back(host_name(host));
      }
      truth_.insert(fmt::format("group {} both slow", fmt::join(names, ",")));
      std::erase_if(free, [&](int host) { return switch_of(host) == slow_switch_; });
    }
    auto next = free.begin();
    for (std::size_t count = pick(4); count > 0; --count) {
      const int host = *next++;
      const auto direction = static_cast<Direction>(pick(3));
      const double slowed = factor(0.85);
      if (direction != Direction::receive) sending_[host] = slowed;
      if (direction != Direction::send) receiving_[host] = slowed;
      truth_.insert(fmt::format("host {} {} slow", host_name(host), name_of(direction)));
    }
    for (std::size_t count = pick(3); count > 0; --count, next += 2) {
      pairs_[{next[0], next[1]}] = factor(0.65);
      truth_.insert(fmt::format("pair {},{} send slow", host_name(next[0]), host_name(next[1])));
    }
  }

  [[nodiscard]] double speed(int src, int dst) const {
    const auto of = [](const auto& factors, const auto& key) {
      return factors.contains(key) ? factors.at(key) : 1.0;
    };
    const bool crosses = switch_of(src) != switch_of(dst);
    const bool by_slow_uplink =
        crosses && (switch_of(src) == slow_switch_ || switch_of(dst) == slow_switch_);
    const double path =
        (crosses ? across_ : 1) * (by_slow_uplink ? uplink_ : 1) * of(pairs_, std::pair{src, dst});
    const double sending = of(sending_, src);
    const double receiving = of(receiving_, dst);
    return limits_ ? std::min({path, sending, receiving}) : path * sending * receiving;
  }

  std::mt19937 random_;
  int hosts_ = 0;
  double across_ = 1;
  double noise_ = 0;
  bool limits_ = false;  // whether a slow host caps its pairs, as a NIC does, or scales them
  std::vector<int> switch_of_;
  int slow_switch_ = -1;
  double uplink_ = 1;
  std::map<int, double> sending_;
  std::map<int, double> receiving_;
  std::map<std::pair<int, int>, double> pairs_;
  std::set<std::string> truth_;
};

struct Score {
  int right = 0;
  int wrong = 0;
  int missed = 0;
  int healthy_not_passed = 0;
  int healthy_blamed = 0;
  std::string mistakes;

  [[nodiscard]] double precision() const { return static_cast<double>(right) / (right + wrong); }
  [[nodiscard]] double recall() const { return static_cast<double>(right) / (right + missed); }

  // A finding is right only if its kind, endpoints, direction and symptom all are.
  void add(const Assessment& assessment, const std::set<std::string>& truth,
           std::string_view name) {
    std::set<std::string> unfound = truth;
    std::vector<std::string> untrue;
    for (const std::string& key : keys_of(assessment)) {
      if (unfound.erase(key) == 0) untrue.push_back(key);
    }
    right += static_cast<int>(truth.size() - unfound.size());
    wrong += static_cast<int>(untrue.size());
    missed += static_cast<int>(unfound.size());
    if (truth.empty() && assessment.decisions.verdict != Verdict::pass) ++healthy_not_passed;
    if (truth.empty() && !untrue.empty()) ++healthy_blamed;
    if (!untrue.empty() || !unfound.empty())
      mistakes += fmt::format("{}: missed {}, wrong {}\n", name, unfound, untrue);
  }
};

inline Score score_diagnosis(unsigned first_seed, unsigned clusters) {
  Score score;
  for (unsigned seed = first_seed; seed < first_seed + clusters; ++seed) {
    for (const bool faulty : {false, true}) {
      SyntheticCluster cluster(seed, faulty);
      score.add(assess(cluster.measure()), cluster.truth(),
                fmt::format("seed {}, {}", seed, cluster.describe()));
    }
  }
  return score;
}

}  // namespace commgauge::testing
