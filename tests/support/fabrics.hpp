// Multi-rail fabrics with a known truth, for tests and benchmarks of the diagnosis.
#pragma once

#include <fmt/ranges.h>

#include "support/synthetic.hpp"

namespace commgauge::testing {

enum class FabricKind : std::uint8_t {
  healthy,
  collisions,  // 4% of the flows between leaves get 50 to 65%
  heavy_tail,
  slow_nic,  // at 45 to 80%
  collisions_and_nic,
  slow_leaf,    // all that passes through it gets 45 to 75%
  slow_uplink,  // all that leaves or enters it gets 30 to 70%
  slight_nic,   // 5 to 7% slow, with under 2% noise and a tolerance of 4%
  several       // a leaf, a host and two NICs, among collisions or a heavy tail
};
constexpr auto names_of(FabricKind /*tag*/) {
  return std::array{"healthy",   "collisions",  "heavy_tail", "slow_nic", "collisions_and_nic",
                    "slow_leaf", "slow_uplink", "slight_nic", "several"};
}

struct FabricShape {
  int hosts = 32;
  int rails = 4;
  int per_leaf = 8;
  int pods = 1;
  double across = 1;       // between the leaves of a pod
  double across_pods = 1;  // of that
  int rounds = 0;          // of a tournament; 0 is all
  double noise = 0.01;
  bool own_leaves = false;  // each rail groups the hosts in another way
  bool limits = false;      // a fault caps its pairs, as a slow port does, or else scales them
  bool latency = false;
  bool topology = false;
  bool says_concurrent = false;
  bool in_order = false;   // the hosts fill the leaves in the order of their names
  bool is_static = false;  // the tiers are as slow under a light load, as over long cables
};

// 16 to 64 hosts in no order, on 4 or 8 rails and one to three tiers. A third have only 10 to 16
// rounds; there a cap may show only under a light load, so faults scale.
inline FabricShape random_shape(unsigned seed) {
  std::mt19937 random(~seed);
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  FabricShape shape{.hosts = std::array{16, 24, 32, 48, 64}.at(random() % 5),
                    .rails = one_in(2) ? 4 : 8};
  shape.per_leaf = one_in(3) ? 4 : shape.hosts >= 48 && one_in(3) ? 16 : 8;
  const int leaves = shape.hosts / shape.per_leaf;
  if (!one_in(3)) shape.across = between(0.5, 0.9);
  if (shape.across < 1 && leaves >= 4 && one_in(2)) {
    shape.pods = leaves >= 8 && one_in(2) ? 4 : 2;
    shape.across_pods = between(0.6, 0.9);
  }
  if (one_in(3)) shape.rounds = 10 + static_cast<int>(random() % 7);
  shape.noise = between(0.005, 0.03);
  shape.own_leaves = one_in(3);
  shape.limits = shape.rounds == 0 && one_in(2);
  shape.latency = one_in(3);
  shape.topology = one_in(3);
  shape.says_concurrent = one_in(2);
  return shape;
}

class SyntheticFabric {
 public:
  SyntheticFabric(unsigned seed, FabricKind kind)
      : SyntheticFabric(seed, kind, random_shape(seed)) {}

  SyntheticFabric(unsigned seed, FabricKind kind, const FabricShape& shape)
      : random_(seed), shape_(shape), order_(static_cast<std::size_t>(shape.hosts)) {
    std::iota(order_.begin(), order_.end(), 0);
    for (int rail = 0; rail < shape_.rails; ++rail) {
      if (rail == 0 ? !shape_.in_order : shape_.own_leaves) std::ranges::shuffle(order_, random_);
      places_.push_back(order_);
    }
    std::ranges::shuffle(order_, random_);
    free_ = order_;
    plant(kind);
    for (int rail = 0; shape_.topology && rail < shape_.rails; ++rail) {
      for (int host = 0; host < shape_.hosts; ++host) {
        const std::string leaf = fmt::format("r{}-leaf{}", rail, leaf_of(host, rail));
        if (rail == 0) options_.topology[host_name(host)] = leaf;
        if (shape_.own_leaves) options_.topology[endpoint(host, rail)] = leaf;
      }
    }
  }

  [[nodiscard]] const std::set<std::string>& truth() const { return truth_; }
  [[nodiscard]] const DiagnoseOptions& options() const { return options_; }
  [[nodiscard]] double deepest_loss() const {
    return factors_.empty() ? 0 : 1 - std::ranges::min(factors_);
  }
  [[nodiscard]] int leaf_of(int host, int rail) const {
    return places_.at(static_cast<std::size_t>(rail)).at(static_cast<std::size_t>(host)) /
           shape_.per_leaf;
  }
  [[nodiscard]] std::string describe() const {
    const FabricShape& s = shape_;
    return fmt::format(
        "{}x{}, {} a leaf, {} pods, across {:.2f} {:.2f}, rounds {}, noise {:.3f}{}{}{}{}{}, tail "
        "{}, factors {::.2f}",
        s.hosts, s.rails, s.per_leaf, s.pods, s.across, s.across_pods, s.rounds, s.noise,
        s.own_leaves ? ", own leaves" : "", s.limits ? ", limits" : "",
        s.latency ? ", latency" : "", s.topology ? ", topology" : "",
        s.says_concurrent ? ", concurrent" : "", static_cast<int>(tail_), factors_);
  }

  Results measure() {
    Results results;
    const int last = shape_.hosts - 1;
    const auto at = [&](int place) { return order_.at(static_cast<std::size_t>(place)); };
    for (int round = 0; round < (shape_.rounds > 0 ? std::min(shape_.rounds, last) : last);
         ++round) {
      for (int i = 0; i < shape_.hosts / 2; ++i) {
        const int a = at((round + i) % last);
        const int b = at(i == 0 ? last : (round + last - i) % last);
        for (int rail = 0; rail < shape_.rails; ++rail) {
          measure(a, b, rail, results);
          measure(b, a, rail, results);
        }
      }
    }
    return results;
  }

  // Ranks are numbered host by host.
  void measure(int src_rank, int dst_rank, Results& results) {
    measure(src_rank / shape_.rails, dst_rank / shape_.rails, src_rank % shape_.rails, results);
  }

  // One more fault, in any direction. Returns the NIC's name.
  std::string slow_a_nic(int rail, double share) {
    const Nic nic{take_host(), rail};
    plant_nic(nic, share, static_cast<Direction>(pick(3)));
    return endpoint(nic.first, rail);
  }

  // Adds what `check` measures of a sample a few pairs at a time, and gives its last diagnosis.
  Assessment lighten(Results& results) {
    std::set<std::string> senders;
    std::vector<Suspect> wanted;
    for (const Record& record : results.records) {
      if (senders.insert(record.src.str()).second) wanted.push_back({{record.src, record.dst}});
    }
    for (;;) {
      for (const Suspect& one : wanted)
        results.records.push_back(look_at(one.pair, wanted.size() <= 24 || one.rechecks >= 3));
      Assessment assessment = assess(results, options_);
      wanted = assessment.suspects;
      std::erase_if(wanted, [](const Suspect& one) { return one.phase != CheckPhase::light; });
      if (wanted.empty()) return assessment;
    }
  }

 private:
  enum class Tail : std::uint8_t { none, student, exponential, uniform, pareto };
  using Nic = std::pair<int, int>;  // a host and a rail

  static std::string endpoint(int host, int rail) { return fmt::format("h{}:{}", host, rail); }
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  double factor(double low, double high) { return factors_.emplace_back(between(low, high)); }
  int take_host() {
    const int host = free_.back();
    free_.pop_back();
    return host;
  }

  void plant(FabricKind kind) {
    using enum FabricKind;
    collides_ =
        kind == collisions || kind == collisions_and_nic || (kind == several && pick(2) == 0);
    if (kind == heavy_tail || (kind == several && !collides_))
      tail_ = static_cast<Tail>(1 + pick(4));
    if (kind == slow_leaf || kind == slow_uplink || kind == several)
      plant_leaf(kind == slow_uplink);
    if (kind == slow_nic || kind == collisions_and_nic || kind == several)
      plant_nic(factor(0.45, 0.8), static_cast<Direction>(pick(3)));
    if (kind == slight_nic) {
      shape_.noise *= 0.02 / 0.03;
      options_.tolerance = 0.04;
      plant_nic(factor(0.93, 0.95), Direction::both);
    }
    if (kind != several) return;
    plant_nic(factor(0.45, 0.8), Direction::both);
    const int host = take_host();
    const double slowed = factor(0.3, 0.7);
    std::vector<std::string> names;
    for (int rail = 0; rail < shape_.rails; ++rail) {
      sending_[{host, rail}] = receiving_[{host, rail}] = slowed;
      names.push_back(endpoint(host, rail));
    }
    truth_.insert(fmt::format("host {} both slow", fmt::join(names, ",")));
  }

  void plant_nic(double slowed, Direction direction) {
    Nic nic{take_host(), pick(shape_.rails)};
    // No data tells a NIC from a port of a leaf that is just as slow.
    if (nic.second == slow_rail_ && std::abs(slowed / leaf_factor_ - 1) < 0.1)
      nic.second = (nic.second + 1) % shape_.rails;
    plant_nic(nic, slowed, direction);
  }

  void plant_nic(Nic nic, double slowed, Direction direction) {
    if (direction != Direction::receive) sending_[nic] = slowed;
    if (direction != Direction::send) receiving_[nic] = slowed;
    truth_.insert(
        fmt::format("host {} {} slow", endpoint(nic.first, nic.second), name_of(direction)));
  }

  // Of two leaves, either may be named for the link between them, so there the leaf is slow.
  void plant_leaf(bool only_uplink) {
    slow_rail_ = pick(shape_.rails);
    slow_leaf_ = pick(shape_.hosts / shape_.per_leaf);
    only_uplink_ = only_uplink && shape_.hosts > 2 * shape_.per_leaf;
    leaf_factor_ = only_uplink_ ? factor(0.3, 0.7) : factor(0.45, 0.75);
    std::vector<std::string> names;
    for (int host = 0; host < shape_.hosts; ++host) {
      if (leaf_of(host, slow_rail_) != slow_leaf_) continue;
      names.push_back(endpoint(host, slow_rail_));
      std::erase(free_, host);
    }
    truth_.insert(fmt::format("group {} both slow", fmt::join(names, ",")));
  }

  // 0 on one leaf, 1 in one pod and 2 beyond.
  [[nodiscard]] int distance(int src, int dst, int rail) const {
    const auto pod_of = [&](int host) {
      return leaf_of(host, rail) * shape_.pods / (shape_.hosts / shape_.per_leaf);
    };
    return leaf_of(src, rail) == leaf_of(dst, rail) ? 0 : pod_of(src) == pod_of(dst) ? 1 : 2;
  }

  [[nodiscard]] double speed(int src, int dst, int rail, bool is_light = false) const {
    const auto of = [&](const std::map<Nic, double>& factors, int host) {
      return factors.contains({host, rail}) ? factors.at({host, rail}) : 1.0;
    };
    const int far = distance(src, dst, rail);
    double path = (far > 0 ? shape_.across : 1) * (far > 1 ? shape_.across_pods : 1);
    if (is_light && !shape_.is_static) path = 1;
    double leaf = 1;
    if (rail == slow_rail_ &&
        (leaf_of(src, rail) == slow_leaf_ || leaf_of(dst, rail) == slow_leaf_)) {
      if (!only_uplink_) leaf = leaf_factor_;
      if (only_uplink_ && far > 0) path *= leaf_factor_;
    }
    const double sending = of(sending_, src);
    const double receiving = of(receiving_, dst);
    return shape_.limits ? std::min({path, leaf, sending, receiving})
                         : path * leaf * sending * receiving;
  }

  double scatter() {
    const double noise = std::normal_distribution<double>(1, shape_.noise)(random_);
    switch (tail_) {
      case Tail::student:
        return noise / (1 + 0.02 * std::abs(std::student_t_distribution<double>(2.5)(random_)));
      case Tail::exponential:
        return noise * (pick(20) == 0 ? std::exp(0.25 * std::log(between(1e-9, 1))) : 1);
      case Tail::uniform:
        return noise * (pick(33) == 0 ? between(0.3, 0.9) : 1);
      case Tail::pareto:
        return noise * (pick(25) == 0 ? std::sqrt(between(1e-9, 1)) : 1);
      default:
        return noise;
    }
  }

  void measure(int src, int dst, int rail, Results& results) {
    const int far = distance(src, dst, rail);
    const double collision = collides_ && far > 0 && pick(25) == 0 ? between(0.5, 0.65) : 1;
    Record record = link_record(endpoint(src, rail), endpoint(dst, rail),
                                48 * speed(src, dst, rail) * collision * scatter());
    if (shape_.says_concurrent) record.method.edit()->concurrent = shape_.hosts * shape_.rails / 2;
    results.records.push_back(record);
    if (!shape_.latency) return;
    record.op = Operation::latency;
    record.bytes = 8;
    record.time_us = (1.6 + 0.5 * far) / scatter();
    results.records.push_back(record);
  }

  // Even a light load collides now and then.
  Record look_at(NamedPair pair, bool is_alone) {
    const auto host_in = [](Label name) { return std::stoi(name.str().substr(1)); };
    const int src = host_in(pair.src);
    const int dst = host_in(pair.dst);
    const int rail = std::stoi(pair.src.str().substr(pair.src.view().find(':') + 1));
    const bool collides =
        !is_alone && shape_.across < 1 && distance(src, dst, rail) > 0 && pick(6) == 0;
    Record record =
        link_record(pair.src.str(), pair.dst.str(),
                    48 * speed(src, dst, rail, true) * (collides ? 0.5 : 1) * scatter());
    record.method.edit()->concurrent = is_alone ? 1 : 2 + shape_.hosts * shape_.rails / 24;
    record.purpose = Purpose::recheck;
    record.phase = CheckPhase::light;
    return record;
  }

  std::mt19937 random_;
  FabricShape shape_;
  std::vector<int> order_;                // of the tournament
  std::vector<std::vector<int>> places_;  // by rail and host
  std::vector<int> free_;                 // the hosts that have no fault yet
  bool collides_ = false;
  Tail tail_ = Tail::none;
  std::map<Nic, double> sending_;
  std::map<Nic, double> receiving_;
  int slow_rail_ = -1;
  int slow_leaf_ = -1;
  bool only_uplink_ = false;
  double leaf_factor_ = 1;
  std::vector<double> factors_;
  std::set<std::string> truth_;
  DiagnoseOptions options_;
};

inline Score score_fabrics(FabricKind kind, unsigned first_seed, unsigned fabrics) {
  Score score;
  for (unsigned seed = first_seed; seed < first_seed + fabrics; ++seed) {
    SyntheticFabric fabric(seed, kind);
    score.add(assess(fabric.measure(), fabric.options()), fabric.truth(),
              fmt::format("{} {}, {}", name_of(kind), seed, fabric.describe()));
  }
  return score;
}

}  // namespace commgauge::testing
