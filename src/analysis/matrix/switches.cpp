#include "analysis/matrix/switches.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/matrix/partition.hpp"
#include "commgauge/statistics.hpp"

namespace commgauge {
namespace {

using Labels = std::vector<std::size_t>;

// Each neighbour of a node, with the speed of the pair's worse and of its better direction.
struct Neighbour {
  Node node;
  float worse;
  float better;
};
using Neighbours = std::vector<std::vector<Neighbour>>;

Neighbours neighbours_in(const Graph& graph) {
  Neighbours all(graph.size());
  for (const Edge& edge : graph.edges) {
    const double back = edge.reverse == no_edge ? edge.first : graph.edges[edge.reverse].first;
    const auto worse = static_cast<float>(std::min(edge.first, back));
    const auto better = static_cast<float>(std::max(edge.first, back));
    all[edge.src].push_back({edge.dst, worse, better});
    if (edge.reverse == no_edge) all[edge.dst].push_back({edge.src, worse, better});
  }
  return all;
}

// The speeds of the pairs that `wanted` picks, each once.
template <class Wanted>
std::vector<double> speeds_where(const Neighbours& all, Wanted wanted) {
  std::vector<double> speeds;
  for (Node node = 0; node < all.size(); ++node) {
    for (const Neighbour& other : all[node]) {
      if (node < other.node && wanted(node, other)) speeds.push_back(other.worse);
    }
  }
  return speeds;
}

// Just under the fastest level that many pairs share. One pair alone sets no level.
double fast_threshold(const Neighbours& all) {
  std::vector<double> bests;
  for (const auto& others : all)
    bests.push_back(std::ranges::max(others, {}, &Neighbour::worse).worse);
  std::ranges::sort(bests);
  double top = quantile(bests, 0.75);
  if (bests.size() >= 4) top = std::min(top, bests[bests.size() - 3]);
  const std::vector<double> mode = speeds_where(all, [&](Node /*node*/, const Neighbour& other) {
    return other.worse >= top - thresholds.tiers.top_tier.log();
  });
  return order_statistic(mode, 0.5) -
         std::max(2.5 * robust_deviation(mode), thresholds.tiers.same_level.log());
}

// Each node that may move joins the label under which it has most fast pairs, less slow ones.
void propagate(const Neighbours& all, float Neighbour::*speed, double threshold,
               const std::vector<bool>& fixed, Labels& labels) {
  std::vector<int> votes(2 * all.size());
  bool moved = true;
  for (int pass = 0; moved && pass < 10; ++pass) {
    moved = false;
    for (Node node = 0; node < all.size(); ++node) {
      if (fixed[node]) continue;
      for (const Neighbour& other : all[node]) {
        votes[labels[other.node]] += other.*speed >= threshold ? 1 : -1;
      }
      std::size_t best = labels[node];
      for (const Neighbour& other : all[node]) {
        if (votes[labels[other.node]] > std::max(votes[best], 0)) best = labels[other.node];
      }
      if (votes[best] < 0) best = all.size() + node;  // a label that no other node has
      moved = moved || best != labels[node];
      for (const Neighbour& other : all[node]) votes[labels[other.node]] = 0;
      labels[node] = best;
    }
  }
}

// One node at a time, two equal halves of a switch can never tip each other.
void join_halves(const Neighbours& all, double threshold, Labels& labels) {
  std::map<std::pair<std::size_t, std::size_t>, int> votes;
  for (const int vote : {1, -1}) {
    for (Node node = 0; node < all.size(); ++node) {
      for (const Neighbour& other : all[node]) {
        const std::pair both{labels[node], labels[other.node]};
        if (both.first >= both.second || (other.worse >= threshold) != (vote > 0)) continue;
        if (vote > 0 || votes.contains(both)) votes[both] += vote;
      }
    }
  }
  Partition joined(2 * all.size());
  for (const auto& [both, sum] : votes) {
    if (sum > 1) joined.join(both.first, both.second);
  }
  for (std::size_t& label : labels) label = joined.root(label);
}

std::vector<bool> in_company(const Labels& labels) {
  std::vector<std::size_t> sizes(2 * labels.size());
  for (const std::size_t label : labels) ++sizes[label];
  std::vector<bool> grouped;
  for (const std::size_t label : labels) grouped.push_back(sizes[label] > 1);
  return grouped;
}

void number_switches(const Labels& labels, Switches& switches) {
  std::map<std::size_t, std::size_t> index_of;
  switches.members.clear();
  for (Node node = 0; node < labels.size(); ++node) {
    const auto [entry, is_new] = index_of.try_emplace(labels[node], index_of.size());
    if (is_new) switches.members.emplace_back();
    switches.of[node] = entry->second;
    switches.members[entry->second].push_back(node);
  }
}

// One switch, whose standard is set by the nodes above the widest gap in the speeds, if that is as
// wide as a fault and they are all that fast to each other.
Switches above_widest_gap(const Graph& graph) {
  std::vector<double> speeds;
  for (const Edge& edge : graph.edges) speeds.push_back(edge.first);
  std::ranges::sort(speeds);
  double gap = 0;
  double floor = 0;
  for (std::size_t i = 1; i < speeds.size(); ++i) {
    if (speeds[i] - speeds[i - 1] > gap)
      std::tie(gap, floor) = std::pair{speeds[i] - speeds[i - 1], speeds[i]};
  }
  Switches switches = one_switch(graph);
  std::vector<bool> fast(graph.size());
  for (const Edge& edge : graph.edges) {
    if (edge.first >= floor) fast[edge.src] = fast[edge.dst] = true;
  }
  const bool closed = std::ranges::all_of(graph.edges, [&](const Edge& edge) {
    return edge.first >= floor || !fast[edge.src] || !fast[edge.dst];
  });
  const auto count = static_cast<std::size_t>(std::ranges::count(fast, true));
  if (gap > graph.limits.host && closed && (count >= 3 || 2 * count >= graph.size()))
    switches.sound = fast;
  return switches;
}

class Learner {
 public:
  explicit Learner(const Graph& graph)
      : graph_(graph),
        all_(neighbours_in(graph)),
        threshold_(fast_threshold(all_)),
        labels_(graph.size()) {
    std::iota(labels_.begin(), labels_.end(), 0);
    propagate(all_, &Neighbour::worse, threshold_, std::vector<bool>(graph.size()), labels_);
    join_halves(all_, threshold_, labels_);
    sound_ = in_company(labels_);
    for (Node node = 0; node < graph.size(); ++node) {
      if (sound_[node]) ++sizes_[labels_[node]];
    }
  }

  Switches learn() {
    Switches switches = one_switch(graph_);
    const auto inside = speeds_where(
        all_, [&](Node a, const Neighbour& b) { return labels_[a] == labels_[b.node]; });
    const auto outside = speeds_where(all_, [&](Node a, const Neighbour& b) {
      return labels_[a] != labels_[b.node] && (sizes_.size() == 1 || (sound_[a] && sound_[b.node]));
    });
    if (inside.empty() || outside.empty()) return switches;
    outside_ = order_statistic(outside, 0.5);
    gap_ = order_statistic(inside, 0.5) - outside_;
    const bool plain =
        order_statistic(inside, 0.1) - order_statistic(outside, 0.9) > thresholds.tiers.plain.log();
    if (gap_ < thresholds.tiers.narrowest.log() || !is_more_than_noise(plain) ||
        (!plain && !shows_in_both_directions()))
      return switches;

    switches.sound = sound_;
    // A node that is slow one way only still shows its switch the other way.
    propagate(all_, &Neighbour::better, threshold_, sound_, labels_);
    place_the_rest(switches);
    number_switches(labels_, switches);
    switches.learnt = switches.of;
    return switches;
  }

 private:
  // The fastest pairs of any noise form small groups too.
  [[nodiscard]] bool is_more_than_noise(bool plain) const {
    const auto grouped = static_cast<std::size_t>(std::ranges::count(sound_, true));
    std::size_t largest = 0;
    for (const auto& entry : sizes_) largest = std::max(largest, entry.second);
    if (largest >= 3) return plain || 2 * grouped >= graph_.size();
    return graph_.size() == 3 || 10 * grouped >= 9 * graph_.size() || (plain && sizes_.size() > 1);
  }

  // The two directions of a pair lie in one tier, so what they differ by is noise.
  [[nodiscard]] bool shows_in_both_directions() const {
    std::array<std::vector<double>, 2> tiers;
    std::vector<double> differences;
    for (const Edge& edge : graph_.edges) {
      const bool is_inside = labels_[edge.src] == labels_[edge.dst];
      if (is_inside || sizes_.size() == 1 || (sound_[edge.src] && sound_[edge.dst]))
        tiers.at(is_inside ? 0 : 1).push_back(edge.first);
      if (edge.reverse != no_edge)
        differences.push_back(edge.first - graph_.edges[edge.reverse].first);
    }
    if (differences.empty()) return true;
    const double error =
        robust_deviation(differences) / std::sqrt(2.0 * static_cast<double>(tiers[0].size()));
    return median(tiers[0]) - median(tiers[1]) > thresholds.tiers.deviations * error;
  }

  // A node in no group is either slow, or alone on its switch.
  void place_the_rest(Switches& switches) {
    const std::vector<bool> placed = in_company(labels_);
    std::vector<std::pair<Node, std::size_t>> strays;
    Labels guesses = labels_;
    for (Node node = 0; node < graph_.size(); ++node) {
      if (placed[node]) continue;
      switches.guessed[node] = true;
      switches.stray[node] = sizes_.size() == 2;
      std::map<std::size_t, std::vector<double>> speeds;
      for (const Neighbour& other : all_[node]) {
        if (placed[other.node]) speeds[labels_[other.node]].push_back(other.better);
      }
      double best = -std::numeric_limits<double>::infinity();
      for (const auto& [label, values] : speeds) {
        if (const double speed = median(values); speed > best)
          std::tie(best, guesses[node]) = std::pair{speed, label};
      }
      // With gaps in the data, a node's own switch may be one that it was never measured with.
      const bool at_outside_level =
          std::abs(best - outside_) < std::max(thresholds.tiers.same_level.log(), gap_ / 4);
      const bool unseen_mates =
          10 * all_[node].size() < 9 * (graph_.size() - 1) && sizes_.size() > 1;
      if (at_outside_level && unseen_mates) guesses[node] = labels_[node];
      if (at_outside_level && !unseen_mates) strays.emplace_back(node, labels_[node]);
    }
    const bool are_alone =
        sizes_.size() > 1 ? gap_ < graph_.limits.distance || 4 * strays.size() > graph_.size()
                          : gap_ < graph_.limits.distance && 2 * strays.size() >= graph_.size();
    switches.has_doubtful_loners =
        are_alone && !strays.empty() &&
        gap_ > std::max(thresholds.tiers.plain.log(), graph_.limits.distance);
    labels_ = guesses;
    for (const auto& [node, own_label] : strays) {
      if (are_alone) labels_[node] = own_label;
      switches.sound[node] = are_alone;
      switches.stray[node] = !are_alone && sizes_.size() > 1;
    }
  }

  const Graph& graph_;
  Neighbours all_;
  double threshold_;
  Labels labels_;
  std::vector<bool> sound_;
  std::map<std::size_t, std::size_t> sizes_;  // of the groups, by label
  double outside_ = 0;
  double gap_ = 0;
};

}  // namespace

Switches one_switch(const Graph& graph) {
  Switches switches{.of = Labels(graph.size()),
                    .sound = std::vector(graph.size(), true),
                    .guessed = std::vector(graph.size(), false),
                    .stray = std::vector(graph.size(), false)};
  number_switches(Labels(graph.size()), switches);
  switches.learnt = switches.of;
  return switches;
}

Switches learn_switches(const Graph& graph) { return Learner(graph).learn(); }

Switches find_switches(const Graph& graph, const LinkMatrix& matrix, const Topology& topology) {
  if (graph.scheduled) return above_widest_gap(graph);
  Switches switches = learn_switches(graph);
  if (graph.local || topology.empty()) return switches;
  std::map<std::string_view, std::size_t> label_of;
  Labels labels;
  for (const std::size_t endpoint : graph.endpoints) {
    const std::string* const name = switch_of(topology, matrix.hosts[endpoint].view());
    if (name == nullptr) return switches;
    labels.push_back(label_of.try_emplace(*name, label_of.size()).first->second);
  }
  number_switches(labels, switches);
  switches.guessed = switches.stray = std::vector(graph.size(), false);
  switches.given = true;
  switches.has_doubtful_loners = false;
  return switches;
}

}  // namespace commgauge
