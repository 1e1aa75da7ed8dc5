#include "analysis/diagnose/model/layout.hpp"

#include <map>

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"
#include "analysis/matrix/grouping.hpp"

namespace commgauge {
namespace {

using Labels = std::vector<std::uint32_t>;  // by a node's place in its part

void set_leaves(const Component& part, const Labels& labels, PartLayout::Source source,
                PartLayout& own, FabricLayout& layout) {
  std::map<std::uint32_t, Nodes> by_label;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    layout.leaf_of[part.nodes[i]] = FabricLayout::none;
    if (labels[i] != FabricLayout::none) by_label[labels[i]].push_back(part.nodes[i]);
  }
  std::vector<Nodes> leaves;
  for (auto& [label, nodes] : by_label) {
    if (nodes.size() > 1 || source == PartLayout::Source::topology)
      leaves.push_back(std::move(nodes));
  }
  std::ranges::sort(leaves);
  own.source = leaves.empty() ? PartLayout::Source::none : source;
  own.leaves.clear();
  for (Nodes& nodes : leaves) {
    own.leaves.push_back(static_cast<std::uint32_t>(layout.members.size()));
    for (const Node node : nodes) layout.leaf_of[node] = own.leaves.back();
    layout.members.push_back(std::move(nodes));
    layout.names.emplace_back();
  }
}

class LayoutLearner {
 public:
  LayoutLearner(const Flows& flows, const Capacities& nics, FabricLayout& layout, std::size_t part)
      : flows_(flows),
        nics_(nics),
        layout_(layout),
        part_(flows.parts[part]),
        own_(layout.parts[part]),
        place_of_(flows.node_count()) {
    for (std::uint32_t i = 0; i < part_.nodes.size(); ++i) place_of_[part_.nodes[i]] = i;
    std::ranges::copy_if(part_.flows, std::back_inserter(sound_), [&](FlowIndex i) {
      const auto [sender, receiver] = nics.sides_of(flows.all[i]);
      return !(sender->is_slow && nics[flows.all[i].src].is_far_off) &&
             !(receiver->is_slow && nics[flows.all[i].dst].is_far_off);
    });
  }

  void run() {
    const bool can_learn = !flows_.scheduled && !flows_.by_position;
    if (can_learn && (!own_.is_given() || is_contradicted())) learn_leaves();
    sort_by_distance();
    const FlowIndices& across = own_.at(Distance::same_pod);
    if (!across.empty())
      own_.fastest_across =
          quantile_of(flows_.speeds_of(across, &Flow::first), 0.98) - 2 * flows_.noise;
    own_.is_sure = own_.is_given() || own_.fastest_across < -flows_.level_width();
    if (can_learn && !flows_.local && own_.leaves.size() >= 4) learn_pods();
  }

 private:
  [[nodiscard]] bool is_slow(FlowIndex i) const {
    return flows_.all[i].first < -flows_.level_width();
  }

  // Slurm's topology is often that of one rail, or of another network. That of a whole host stands,
  // and what is slow against it is a fault.
  [[nodiscard]] bool is_contradicted() const {
    if (own_.source == PartLayout::Source::topology && !flows_.is_rail(part_)) return false;
    std::size_t inside = 0;
    std::size_t slow = 0;
    for (const FlowIndex i : sound_) {
      if (!layout_.joins(flows_.all[i])) continue;
      ++inside;
      slow += is_slow(i) ? 1U : 0U;
    }
    return 5 * slow > inside;
  }

  // The flows of a slow NIC are held against what it can carry. They tell nothing of its leaf if
  // that is no more than flows between leaves get.
  [[nodiscard]] std::vector<Tie> ties_between_nodes() const {
    Speeds slow;
    for (const FlowIndex i : sound_) {
      if (is_slow(i)) slow.push_back(flows_.all[i].first);
    }
    if (slow.empty()) return {};
    const double telling = quantile_of(std::move(slow), 0.9) + flows_.level_width();
    std::vector<Tie> ties;
    ties.reserve(part_.flows.size());
    for (const FlowIndex i : part_.flows) {
      const Flow& flow = flows_.all[i];
      double cap = 0;
      double loss = 0;
      for (const Side* side : nics_.sides_of(flow)) {
        if (side->is_slow && side->is_scaled) loss += side->loss;
        if (side->is_slow && !side->is_scaled) cap = std::min(cap, -side->loss);
      }
      if (cap < 0 && cap < telling) continue;
      ties.push_back({place_of_[flow.src], place_of_[flow.dst],
                      flow.first >= cap - loss - flows_.level_width()});
    }
    return ties;
  }

  void learn_leaves() {
    const Labels labels = learn_groups(part_.nodes.size(), ties_between_nodes());
    if (labels.empty() && own_.source == PartLayout::Source::topology) return;
    own_.overrules_topology = own_.source == PartLayout::Source::topology;
    set_leaves(part_, labels.empty() ? Labels(part_.nodes.size(), FabricLayout::none) : labels,
               PartLayout::Source::speeds, own_, layout_);
  }

  [[nodiscard]] Distance distance_of(const Flow& flow) const {
    if (own_.leaves.empty()) return Distance::unknown;
    if (layout_.joins(flow)) return Distance::same_leaf;
    if (own_.pods == 0) return Distance::same_pod;
    const auto [near, far] = std::minmax(layout_.pod_of[flow.src], layout_.pod_of[flow.dst]);
    return far == FabricLayout::none ? Distance::unknown
           : near == far             ? Distance::same_pod
                                     : Distance::other_pod;
  }

  // OtherTraffic only lowers a rate, so the level of a distance is its highest. Latency has its
  // usual one.
  void sort_by_distance() {
    own_.flows = {};
    for (const FlowIndex i : sound_)
      own_.flows.at(static_cast<std::size_t>(distance_of(flows_.all[i]))).push_back(i);
    for (std::size_t distance = 1; distance < own_.flows.size(); ++distance) {
      Speeds speeds = flows_.speeds_of(own_.flows.at(distance), &Flow::first);
      if (speeds.empty() || flows_.by_position) continue;
      const std::size_t support =
          std::max<std::size_t>(speeds.size() / 10, std::min<std::size_t>(speeds.size() / 2, 3));
      own_.levels.at(distance) = flows_.metric == Metric::latency
                                     ? quantile_of(std::move(speeds), 0.5)
                                     : top_speed(std::move(speeds), support, flows_.noise);
    }
    if (own_.pods > 0) own_.levels.back() = own_.level(Distance::other_pod);
  }

  // The same search, among the leaves and the nodes that lie on none.
  void learn_pods() {
    Labels unit_of;
    std::map<std::uint32_t, std::uint32_t> units;
    for (const Node node : part_.nodes) {
      const std::uint32_t leaf = layout_.leaf_of[node];
      unit_of.push_back(
          units.try_emplace(leaf == FabricLayout::none ? ~node : leaf, units.size()).first->second);
    }
    const FlowIndices& across = own_.at(Distance::same_pod);
    if (across.empty()) return;
    const double near =
        top_speed(flows_.speeds_of(across, &Flow::first), across.size() / 20, flows_.noise);
    std::vector<Tie> ties;
    ties.reserve(across.size());
    for (const FlowIndex i : across) {
      const Flow& flow = flows_.all[i];
      ties.push_back({unit_of[place_of_[flow.src]], unit_of[place_of_[flow.dst]],
                      flow.first >= near - flows_.level_width()});
    }
    const Labels pods = learn_groups(units.size(), ties);
    if (pods.empty()) return;
    std::map<std::uint32_t, int> sizes;
    for (const std::uint32_t pod : pods) ++sizes[pod];
    own_.pods = static_cast<std::size_t>(
        std::ranges::count_if(sizes, [](const auto& pod) { return pod.second > 1; }));
    for (const Node node : part_.nodes) {
      const std::uint32_t pod = pods[unit_of[place_of_[node]]];
      if (sizes[pod] > 1) layout_.pod_of[node] = part_.nodes[pod];
    }
    sort_by_distance();
  }

  const Flows& flows_;
  const Capacities& nics_;
  FabricLayout& layout_;
  const Component& part_;
  PartLayout& own_;
  Labels place_of_;  // by node
  FlowIndices sound_;
};

}  // namespace

FabricLayout given_layout(const Flows& flows, const Topology& topology,
                          const FabricLayout* by_latency) {
  const Labels nowhere(flows.node_count(), FabricLayout::none);
  FabricLayout layout{std::vector<PartLayout>(flows.parts.size()), nowhere, nowhere};
  for (std::size_t i = 0; i < flows.parts.size() && !flows.local; ++i) {
    const Component& part = flows.parts[i];
    std::map<std::string_view, std::uint32_t> label_of;
    Labels labels;
    for (const Node node : part.nodes) {
      if (const std::string* const name = leaf_in(topology, flows.matrix, node))
        labels.push_back(label_of.try_emplace(*name, label_of.size()).first->second);
    }
    if (labels.size() == part.nodes.size()) {
      set_leaves(part, labels, PartLayout::Source::topology, layout.parts[i], layout);
      for (const std::uint32_t leaf : layout.parts[i].leaves)
        layout.names[leaf] = *leaf_in(topology, flows.matrix, layout.members[leaf][0]);
    } else if (by_latency != nullptr) {
      labels.clear();
      for (const Node node : part.nodes) labels.push_back(by_latency->leaf_of[node]);
      set_leaves(part, labels, PartLayout::Source::latencies, layout.parts[i], layout);
    }
  }
  return layout;
}

void complete_layout(const Flows& flows, const Capacities& nics, FabricLayout& layout) {
  for (std::size_t part = 0; part < flows.parts.size(); ++part)
    LayoutLearner(flows, nics, layout, part).run();
}

}  // namespace commgauge
