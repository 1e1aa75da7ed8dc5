// Fat trees whose flows share links by max-min fairness, and the schedules that measure them.
// Nothing here depends on how the diagnosis works. Rates are shares of the line rate.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "commgauge/names.hpp"
#include "commgauge/topology.hpp"

namespace commgauge::testing::flows {

using Index = std::size_t;

enum class Routes : std::uint8_t { hashed, by_destination, adaptive };
constexpr auto names_of(Routes /*tag*/) { return std::array{"hashed", "static", "adaptive"}; }

enum class Plan : std::uint8_t { tournament, both_ways, ring, sample, one_way, serial };
constexpr auto names_of(Plan /*tag*/) {
  return std::array{"tournament", "both_ways", "ring", "sample", "one_way", "serial"};
}

constexpr std::uint64_t scrambled(std::uint64_t bits) {  // SplitMix64
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

// The streams of one seed are independent, so a fault changes neither the fabric nor its noise.
class Dice {
 public:
  Dice(unsigned seed, std::uint64_t stream) : random_(scrambled(scrambled(seed) + stream)) {}

  Index below(Index count) { return random_() % count; }
  Index from(Index least, Index most) { return least + below(most - least + 1); }
  bool one_in(Index count) { return below(count) == 0; }
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  double normal() { return normal_(random_); }
  void shuffle(std::vector<Index>& items) { std::ranges::shuffle(items, random_); }

 private:
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
};

// Each leaf has one uplink to each switch above it. On two tiers those are the spines. On three
// they belong to its pod, and each has `pod_uplinks` links to spines of its own.
struct Shape {
  std::vector<Index> leaf_sizes;
  Index hosts = 0;
  Index rails = 1;
  Index ratio = 1;  // of oversubscription, for full leaves
  Index uplinks = 2;
  double uplink_rate = 1;
  Index leaves_per_pod = 0;  // 0 on two tiers
  Index pod_uplinks = 0;
  Routes routes = Routes::hashed;
  Plan plan = Plan::tournament;
  Index sampled_rounds = 0;
  double nic_spread = 0;
  double noise = 0;
  bool is_shuffled = false;
  bool says_rounds = true;
  bool has_topology = false;
  bool has_latency = false;

  explicit Shape(unsigned seed) {
    Dice dice(seed, 0);
    ratio = Index{1} << dice.below(3);
    const bool has_pods = dice.one_in(3);
    const Index pod_ratio = has_pods && ratio > 1 ? dice.from(1, 2) : 1;
    const Index leaf_ratio = ratio / pod_ratio;
    const bool is_even = dice.one_in(2);
    const bool is_any_size = dice.one_in(10);
    Index ports = 0;
    do {
      ports = 4 * dice.from(leaf_ratio == 4 ? 2 : 1, 4);  // so that there are two uplinks or more
      leaf_sizes.resize(dice.from(has_pods ? 4 : 2, 16));
      for (Index& size : leaf_sizes) size = is_even ? ports : dice.from(4, ports);
      hosts = std::reduce(leaf_sizes.begin(), leaf_sizes.end());
    } while (!is_any_size && (hosts < 16 || hosts > 128));
    uplinks = ports / leaf_ratio;
    if (uplinks >= 4 && dice.one_in(4)) {
      uplinks /= 2;
      uplink_rate = 2;
    }
    if (has_pods) {
      leaves_per_pod = 2 * dice.from(1, leaves() / 4);
      pod_uplinks = leaves_per_pod / pod_ratio;
    }
    rails = hosts > 128 ? 1 : std::array<Index, 4>{1, 1, 2, 4}.at(dice.below(4));
    routes = static_cast<Routes>(dice.below(names_of(routes).size()));
    plan = static_cast<Plan>(dice.below(names_of(plan).size()));
    sampled_rounds = std::min(dice.from(8, 16), hosts - 2);
    nic_spread = dice.between(0, 0.02);
    noise = dice.between(0.005, 0.03);
    is_shuffled = dice.one_in(2);
    says_rounds = !dice.one_in(3);
    has_topology = dice.one_in(2);
    has_latency = dice.one_in(4);
  }

  [[nodiscard]] Index leaves() const { return leaf_sizes.size(); }
  [[nodiscard]] Index pod_of(Index leaf) const {
    return leaves_per_pod == 0 ? 0 : leaf / leaves_per_pod;
  }
  [[nodiscard]] Index pods() const { return pod_of(leaves() - 1) + 1; }

  [[nodiscard]] std::string describe() const {
    const auto [least, most] = std::ranges::minmax(leaf_sizes);
    return fmt::format(
        "{} hosts x{}, {} leaves of {}-{}, {} pods, {}:1, {} uplinks at {}x, {}, {}{}, "
        "noise {:.1f}%{}{}{}{}",
        hosts, rails, leaves(), least, most, pods(), ratio, uplinks, uplink_rate, name_of(routes),
        name_of(plan), plan == Plan::sample ? fmt::format(" of {}", sampled_rounds) : "",
        100 * noise, is_shuffled ? ", shuffled" : "", says_rounds ? "" : ", no rounds",
        has_topology ? ", topology" : "", has_latency ? ", latency" : "");
  }
};

// Between two NICs of one rail. NIC `rail * hosts + host` is that host's on that rail.
struct Flow {
  Index src = 0;
  Index dst = 0;
};
using Round = std::vector<Flow>;

// The links that a flow crosses. Cable `c` is link `2c` upwards and link `2c + 1` downwards.
struct Path {
  std::array<Index, 6> links = {};
  Index length = 0;

  void add(Index cable_up, Index cable_down) {
    links.at(length++) = 2 * cable_up;
    links.at(length++) = 2 * cable_down + 1;
  }
  [[nodiscard]] auto begin() const { return links.begin(); }
  [[nodiscard]] auto end() const { return links.begin() + length; }
};

// Shares links by max-min fairness. A flow over a link without capacity gets nothing.
class Sharing {
 public:
  explicit Sharing(const std::vector<double>& capacities) {
    for (const double capacity : capacities) links_.push_back({capacity});
  }

  std::vector<double> rates(const std::vector<Path>& paths) {
    std::vector<double> rates(paths.size());
    std::vector<Index> rising(paths.size());
    std::iota(rising.begin(), rising.end(), 0);
    for (const Path& path : paths) {
      for (const Index link : path) {
        links_[link].left = links_[link].capacity;
        ++links_[link].flows;
      }
    }
    while (!rising.empty()) settle_some(paths, rising, rates);
    return rates;
  }

 private:
  struct Link {
    double capacity = 0;
    double left = 0;
    int flows = 0;  // that are not settled
    double share = 0;
    bool is_bottleneck = false;
  };

  // A link settles its flows at equal shares if none of them is held lower elsewhere.
  void settle_some(const std::vector<Path>& paths, std::vector<Index>& rising,
                   std::vector<double>& rates) {
    for (const Index flow : rising) {
      rates[flow] = std::numeric_limits<double>::max();
      for (const Index index : paths[flow]) {
        Link& link = links_[index];
        link.share = link.left / link.flows;
        link.is_bottleneck = true;
        rates[flow] = std::min(rates[flow], link.share);
      }
    }
    for (const Index flow : rising) {
      for (const Index link : paths[flow])
        if (rates[flow] < links_[link].share) links_[link].is_bottleneck = false;
    }
    std::erase_if(rising, [&](Index flow) {
      if (std::ranges::none_of(paths[flow], [&](Index link) { return links_[link].is_bottleneck; }))
        return false;
      for (const Index link : paths[flow]) {
        links_[link].left -= rates[flow];
        --links_[link].flows;
      }
      return true;
    });
  }

  std::vector<Link> links_;
};

// Each rail has its own switches, and groups the hosts as the others do. A NIC's cable has its
// number; the uplinks of leaves follow, and then those of pods.
class Fabric {
 public:
  explicit Fabric(unsigned seed) : shape_(seed), salt_(scrambled(seed)), place_of_(shape_.hosts) {
    Dice dice(seed, 1);
    std::iota(place_of_.begin(), place_of_.end(), 0);
    if (shape_.is_shuffled) dice.shuffle(place_of_);
    for (Index leaf = 0; leaf < shape_.leaves(); ++leaf)
      leaf_at_.insert(leaf_at_.end(), shape_.leaf_sizes[leaf], leaf);
    capacities_.assign(2 * pod_uplink(shape_.rails, 0, 0), shape_.uplink_rate);
    for (Index nic = 0; nic < nics(); ++nic)
      capacities_[2 * nic] = capacities_[2 * nic + 1] = 1 - dice.between(0, shape_.nic_spread);
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const std::vector<double>& capacities() const { return capacities_; }
  [[nodiscard]] Index nics() const { return shape_.hosts * shape_.rails; }
  [[nodiscard]] Index host_of(Index nic) const { return nic % shape_.hosts; }
  [[nodiscard]] Index rail_of(Index nic) const { return nic / shape_.hosts; }
  [[nodiscard]] Index leaf_of(Index nic) const { return leaf_at_[place_of_[host_of(nic)]]; }
  [[nodiscard]] Index spines() const {
    return shape_.uplinks * std::max<Index>(shape_.pod_uplinks, 1);
  }
  [[nodiscard]] Index uplink(Index rail, Index leaf, Index which) const {
    return nics() + (rail * shape_.leaves() + leaf) * shape_.uplinks + which;
  }
  [[nodiscard]] Index pod_uplink(Index rail, Index pod, Index spine) const {
    return uplink(shape_.rails, 0, 0) + (rail * shape_.pods() + pod) * spines() + spine;
  }

  [[nodiscard]] std::string host_name(Index nic) const { return fmt::format("h{}", host_of(nic)); }
  [[nodiscard]] std::string nic_name(Index nic) const {
    return shape_.rails == 1 ? host_name(nic) : fmt::format("h{}:{}", host_of(nic), rail_of(nic));
  }
  [[nodiscard]] std::vector<Index> nics_on(Index rail, Index leaf) const {
    std::vector<Index> found;
    for (Index nic = rail * shape_.hosts; nic < (rail + 1) * shape_.hosts; ++nic)
      if (leaf_of(nic) == leaf) found.push_back(nic);
    return found;
  }

  // As read_rail_topology() gives it.
  [[nodiscard]] Topology topology() const {
    Topology topology;
    for (Index nic = 0; nic < nics(); ++nic) {
      const std::string leaf = fmt::format("r{}leaf{}", rail_of(nic), leaf_of(nic));
      topology.emplace(host_name(nic), leaf);
      topology.emplace(nic_name(nic), leaf);
    }
    return topology;
  }

  [[nodiscard]] Path path_of(Flow flow) const {
    Path path;
    path.add(flow.src, flow.dst);
    const Index from = leaf_of(flow.src);
    const Index to = leaf_of(flow.dst);
    if (from == to) return path;
    const Index rail = rail_of(flow.src);
    const Index spine = spine_of(flow);
    path.add(uplink(rail, from, spine % shape_.uplinks), uplink(rail, to, spine % shape_.uplinks));
    if (shape_.pod_of(from) != shape_.pod_of(to)) {
      path.add(pod_uplink(rail, shape_.pod_of(from), spine),
               pod_uplink(rail, shape_.pod_of(to), spine));
    }
    return path;
  }

  // Spraying by capacity makes the uplinks of a leaf or a pod act as one. The first stands for all.
  [[nodiscard]] Sharing sharing(std::vector<double> capacities) const {
    const auto pool = [&](Index first, Index last, Index width) {
      for (Index link = 2 * first; link < 2 * last; ++link) {
        const Index offset = (link / 2 - first) % width;
        if (offset > 0) capacities[link - 2 * offset] += capacities[link];
      }
    };
    if (shape_.routes == Routes::adaptive) {
      pool(uplink(0, 0, 0), pod_uplink(0, 0, 0), shape_.uplinks);
      pool(pod_uplink(0, 0, 0), pod_uplink(shape_.rails, 0, 0), spines());
    }
    return Sharing(capacities);
  }

 private:
  // Static routes number the destinations as they are cabled, as a subnet manager does.
  [[nodiscard]] Index spine_of(Flow flow) const {
    if (shape_.routes == Routes::adaptive) return 0;
    if (shape_.routes == Routes::by_destination) return place_of_[host_of(flow.dst)] % spines();
    return scrambled(salt_ + flow.src * nics() + flow.dst) % spines();
  }

  Shape shape_;
  std::uint64_t salt_;
  std::vector<Index> place_of_;  // of each host, along the leaves' ports
  std::vector<Index> leaf_at_;   // each place
  std::vector<double> capacities_;
};

// One round of the circle method among the NICs from `first` on, each pair from its lower end.
inline Round matches(Index first, Index count, Index round) {
  const Index circle = count - 1 + count % 2;
  Round flows;
  if (count % 2 == 0) flows.push_back({first + round, first + circle});
  for (Index offset = 1; 2 * offset < circle; ++offset) {
    const Index ahead = first + (round + offset) % circle;
    const Index behind = first + (round + circle - offset) % circle;
    flows.push_back({std::min(ahead, behind), std::max(ahead, behind)});
  }
  return flows;
}

inline Round reversed(Round flows) {
  for (Flow& flow : flows) std::swap(flow.src, flow.dst);
  return flows;
}

inline Round both_ways(Round flows) {
  std::ranges::copy(reversed(flows), std::back_inserter(flows));
  return flows;
}

// The rounds of one rail. A sample is spread over the tournament as that of `links` is.
inline std::vector<Round> schedule_of(const Shape& shape, Index rail) {
  const Index hosts = shape.hosts;
  const Index first = rail * hosts;
  std::vector<Round> rounds;
  if (shape.plan == Plan::ring) {
    for (Index shift = 1; shift < hosts; ++shift) {
      Round& flows = rounds.emplace_back();
      for (Index i = 0; i < hosts; ++i) flows.push_back({first + i, first + (i + shift) % hosts});
    }
    return rounds;
  }
  const Index all = hosts - 1 + hosts % 2;
  const bool is_sample = shape.plan == Plan::sample;
  Index stride = is_sample ? all * 382 / 1000 : 1;
  while (std::gcd(stride, all) > 1) ++stride;
  for (Index i = 0; i < (is_sample ? shape.sampled_rounds : all); ++i) {
    const Round flows = matches(first, hosts, i * stride % all);
    if (shape.plan == Plan::serial) {
      for (const Flow flow : both_ways(flows)) rounds.push_back({flow});
    } else if (shape.plan == Plan::both_ways) {
      rounds.push_back(both_ways(flows));
    } else {
      rounds.push_back(flows);
      if (shape.plan != Plan::one_way) rounds.push_back(reversed(flows));
    }
  }
  return rounds;
}

}  // namespace commgauge::testing::flows
