// Which endpoints share a leaf, which leaves share a pod, and what a flow reaches at each distance.
#pragma once

#include "analysis/diagnose/model/capacities.hpp"
#include "commgauge/topology.hpp"

namespace commgauge {

enum class Distance : std::uint8_t {
  same_leaf,
  same_pod,  // or any two leaves, where no pods show
  other_pod,
  unknown
};

// Of one part. The leaves and pods of its nodes are numbers that no other part uses.
struct PartLayout {
  enum class Source : std::uint8_t { none, speeds, latencies, topology };

  Source source = Source::none;
  bool overrules_topology = false;
  // A leaf that was learnt from where collisions are missing may hold a stranger.
  bool is_sure = false;
  std::vector<std::uint32_t> leaves = {};
  std::size_t pods = 0;
  std::array<FlowIndices, 4> flows = {};  // by distance, without those of slow NICs
  std::array<double, 4> levels = {};      // that flows reach there when nothing holds them back
  double fastest_across = 0;

  // Else they are the very speeds that are to be judged.
  [[nodiscard]] bool is_given() const { return source > Source::speeds; }
  [[nodiscard]] const FlowIndices& at(Distance distance) const {
    return flows.at(static_cast<std::size_t>(distance));
  }
  [[nodiscard]] double level(Distance distance) const {
    return levels.at(static_cast<std::size_t>(distance));
  }
};

struct FabricLayout {
  static constexpr std::uint32_t none = UINT32_MAX;

  std::vector<PartLayout> parts;
  std::vector<std::uint32_t> leaf_of;  // by node
  std::vector<std::uint32_t> pod_of;
  std::vector<Nodes> members;  // by leaf
  std::vector<std::string> names;

  [[nodiscard]] bool joins(const Flow& flow) const {
    return leaf_of[flow.src] != none && leaf_of[flow.src] == leaf_of[flow.dst];
  }
};

// What the topology says, or else what the latencies have shown.
FabricLayout given_layout(const Flows& flows, const Topology& topology,
                          const FabricLayout* by_latency);

// Learns the leaves where none are given or the speeds plainly show others, and then the pods.
void complete_layout(const Flows& flows, const Capacities& nics, FabricLayout& layout);

}  // namespace commgauge
