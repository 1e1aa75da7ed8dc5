// Groups the nodes that are fast to each other.
#include "analysis/matrix/switches.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/matrix/partition.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

using Labels = std::vector<std::size_t>;

constexpr std::size_t large_cluster = 128;

// Each neighbour of a node, with the speed of the pair's worse and of its better direction.
struct Neighbour {
  Node node;
  float worse;
  float better;
};
using Neighbours = std::vector<std::vector<Neighbour>>;

Neighbours neighbours_in(const Graph& graph, const Switches* below) {
  Neighbours all(graph.size());
  for (Node node = 0; node < graph.size(); ++node) all[node].reserve(graph.sent[node].size());
  for (const Edge& edge : graph.edges) {
    if (below != nullptr && below->joins(edge)) continue;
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
double fast_threshold(const Neighbours& all, std::optional<double> noise, bool is_sample) {
  std::vector<double> bests;
  for (const auto& others : all) {
    if (!others.empty()) bests.push_back(std::ranges::max(others, {}, &Neighbour::worse).worse);
  }
  std::ranges::sort(bests);
  double top = quantile(bests, 0.75);
  if (bests.size() >= 4) top = std::min(top, bests[bests.size() - 3]);
  const double width = std::clamp(4 * noise.value_or(1), thresholds.tiers.same_level.log(),
                                  thresholds.tiers.top_tier.log());
  // In a sample of a large cluster, few hosts have met another of their leaf.
  if (is_sample && bests.size() >= large_cluster) {
    const double rare = bests[bests.size() - std::max<std::size_t>(bests.size() / 64, 8)];
    if (rare - top > width) top = rare;
  }
  const std::vector<double> mode = speeds_where(
      all, [&](Node /*node*/, const Neighbour& other) { return other.worse >= top - width; });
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
void join_halves(const Neighbours& all, double threshold, int least_votes, Labels& labels) {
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
    if (sum >= least_votes) joined.join(both.first, both.second);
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

class Learner {
 public:
  // The pairs inside the switches `below` are left out.
  Learner(const Graph& graph, const Switches* below)
      : graph_(graph),
        below_(below),
        all_(neighbours_in(graph, below)),
        noise_(noise_between_directions(graph)),
        threshold_(fast_threshold(all_, noise_, is_sparse(graph))) {
    group();
    // Two tiers that lie close can both reach that far. Once they are known, the middle is better.
    const auto inside = speeds_between(true);
    auto outside = speeds_between(false);
    if (inside.empty() || outside.empty() || sizes_.size() < 2) return;
    const double middle = (median(inside) + order_statistic(std::move(outside), 0.75)) / 2;
    if (middle <= threshold_ || median(inside) - middle < thresholds.tiers.narrowest.log() / 2)
      return;
    threshold_ = middle;
    group();
  }

  Switches learn(bool expects_loners) {
    Switches switches = one_switch(graph_);
    const auto inside = speeds_between(true);
    const auto outside = speeds_between(false);
    if (inside.empty() || outside.empty()) return switches;
    outside_ = order_statistic(outside, 0.5);
    lowest_ = order_statistic(outside, 0.3);
    highest_ = order_statistic(outside, 0.95);
    inside_ = order_statistic(inside, 0.5);
    gap_ = inside_ - outside_;
    const bool plain =
        order_statistic(inside, 0.1) - order_statistic(outside, 0.9) > thresholds.tiers.plain.log();
    // Where few pairs were measured, few hosts have met another of their switch.
    const bool is_rare_but_clear =
        switches.sparse && noise_ && sizes_.size() >= 3 &&
        order_statistic(inside, 0.5) - order_statistic(outside, 0.9) > 3 * *noise_;
    if (gap_ < thresholds.tiers.narrowest.log() ||
        !is_more_than_noise(plain || is_rare_but_clear) || (!plain && !shows_in_both_directions()))
      return switches;

    switches.sound = sound_;
    // A node that is slow one way only still shows its switch the other way.
    propagate(all_, &Neighbour::better, threshold_, sound_, labels_);
    group_the_slow();
    place_the_rest(switches, expects_loners);
    switches.number(labels_);
    switches.learnt = switches.of;
    return switches;
  }

 private:
  void group() {
    labels_.resize(graph_.size());
    std::iota(labels_.begin(), labels_.end(), 0);
    propagate(all_, &Neighbour::worse, threshold_, std::vector<bool>(graph_.size()), labels_);
    join_halves(all_, threshold_, is_sparse(graph_) ? 1 : 2, labels_);
    sound_ = in_company(labels_);
    // Slow samples can part a switch, and they seldom hit both directions of a pair.
    Neighbours at_best(graph_.size());
    for (Node node = 0; node < graph_.size(); ++node) {
      for (const Neighbour& other : all_[node]) {
        // A vote of two groups is counted from the lower one alone.
        if (sound_[node] && sound_[other.node] && labels_[node] < labels_[other.node])
          at_best[node].push_back({other.node, other.better});
      }
    }
    if (noise_) join_halves(at_best, threshold_ + *noise_, 2, labels_);
    sizes_.clear();
    for (Node node = 0; node < graph_.size(); ++node) {
      if (sound_[node]) ++sizes_[labels_[node]];
    }
  }

  // Of the pairs inside groups, or else between them.
  [[nodiscard]] std::vector<double> speeds_between(bool mates) const {
    return speeds_where(all_, [&](Node a, const Neighbour& b) {
      if (labels_[a] == labels_[b.node]) return mates;
      return !mates && (sizes_.size() == 1 || (sound_[a] && sound_[b.node]));
    });
  }

  // The fastest pairs of any noise form small groups too.
  [[nodiscard]] bool is_more_than_noise(bool plain) const {
    const auto grouped = static_cast<std::size_t>(std::ranges::count(sound_, true));
    std::size_t largest = 0;
    for (const auto& entry : sizes_) largest = std::max(largest, entry.second);
    if (largest >= 3) return plain || 2 * grouped >= graph_.size();
    return graph_.size() == 3 || 10 * grouped >= 9 * graph_.size() || (plain && sizes_.size() > 1);
  }

  // Each list may hold a million speeds, so one is made at a time, and none is copied.
  [[nodiscard]] bool shows_in_both_directions() const {
    const auto collect = [&](auto wanted, auto speed_of) {
      std::vector<double> speeds;
      speeds.reserve(graph_.edges.size());
      for (const Edge& edge : graph_.edges) {
        if ((below_ == nullptr || !below_->joins(edge)) && wanted(edge))
          speeds.push_back(speed_of(edge));
      }
      return speeds;
    };
    std::vector<double> differences =
        collect([](const Edge& edge) { return edge.reverse != no_edge; },
                [&](const Edge& edge) { return edge.first - graph_.edges[edge.reverse].first; });
    if (differences.empty()) return true;
    const double deviation = robust_deviation(std::move(differences));

    const auto first_of = [](const Edge& edge) { return edge.first; };
    const auto is_inside = [&](const Edge& edge) { return labels_[edge.src] == labels_[edge.dst]; };
    const auto is_outside = [&](const Edge& edge) {
      return !is_inside(edge) && (sizes_.size() == 1 || (sound_[edge.src] && sound_[edge.dst]));
    };
    const double outside = median(collect(is_outside, first_of));
    std::vector<double> inside = collect(is_inside, first_of);
    const double error = deviation / std::sqrt(2.0 * static_cast<double>(inside.size()));
    return median(std::move(inside)) - outside > thresholds.tiers.deviations * error;
  }

  // To the sound nodes outside the group that it is fastest to, if it met enough of them.
  [[nodiscard]] double usual_speed(Node node, float Neighbour::*speed) const {
    const auto levels = reach_of(node);
    std::vector<double> speeds;
    std::vector<double> to_sound;
    for (const Neighbour& other : all_[node]) {
      if (levels.size() > 1 && labels_[other.node] == levels[0].second) continue;
      speeds.push_back(other.*speed);
      if (sound_[other.node]) to_sound.push_back(other.*speed);
    }
    return speeds.empty() ? lowest_ : median(to_sound.size() >= 2 ? to_sound : speeds);
  }

  [[nodiscard]] bool is_slow_all_round(Node node, float Neighbour::*speed) const {
    return usual_speed(node, speed) < lowest_ - thresholds.tiers.same_level.log();
  }

  // How fast a node is to each group, the fastest first.
  [[nodiscard]] std::vector<std::pair<double, std::size_t>> reach_of(Node node) const {
    std::map<std::size_t, std::vector<double>> speeds;
    for (const Neighbour& other : all_[node]) {
      if (placed_[other.node]) speeds[labels_[other.node]].push_back(other.better);
    }
    std::vector<std::pair<double, std::size_t>> levels;
    for (const auto& [label, values] : speeds) levels.emplace_back(median(values), label);
    std::ranges::stable_sort(levels, std::greater(), &std::pair<double, std::size_t>::first);
    return levels;
  }

  // The hosts of a slow switch reach no one at full speed, but are still fastest to each other.
  void group_the_slow() {
    placed_ = in_company(labels_);
    std::vector<bool> placed = placed_;
    // Among gaps, healthy nodes are left over too.
    for (Node node = 0; is_sparse(graph_) && sizes_.size() > 1 && node < graph_.size(); ++node)
      placed[node] = placed[node] || !is_slow_all_round(node, &Neighbour::better);
    std::vector<double> bars(graph_.size(), std::numeric_limits<double>::infinity());
    for (Node node = 0; node < graph_.size(); ++node) {
      if (placed[node]) continue;
      if (const auto levels = reach_of(node); !levels.empty()) bars[node] = levels[0].first;
    }
    const double margin = std::max(thresholds.tiers.same_level.log(), 2 * noise_.value_or(0));
    Neighbours rest(graph_.size());
    for (Node node = 0; node < graph_.size(); ++node) {
      for (const Neighbour& other : all_[node]) {
        if (placed[node] || placed[other.node]) continue;
        const auto excess = static_cast<float>((other.worse + other.better) / 2 -
                                               std::max(bars[node], bars[other.node]));
        rest[node].push_back({other.node, excess, excess});
      }
    }
    Labels labels = labels_;
    propagate(rest, &Neighbour::worse, margin, placed, labels);
    join_halves(rest, margin, is_sparse(graph_) ? 1 : 2, labels);
    std::map<std::size_t, std::size_t> sizes;
    for (const std::size_t label : labels) ++sizes[label];
    for (Node node = 0; node < graph_.size(); ++node) {
      if (!placed[node] && sizes[labels[node]] >= 3) labels_[node] = labels[node];
    }
  }

  // With gaps in the data, a node's own switch may be one that it was never measured with. So it
  // is placed only where it is faster than any pair between switches.
  void place_among_gaps(Node node, Switches& switches, Labels& guesses) const {
    const auto levels = reach_of(node);
    if (levels.empty()) return;
    switches.sound[node] = !is_slow_all_round(node, &Neighbour::worse);
    if (levels[0].first >
        std::max((highest_ + inside_) / 2, highest_ + thresholds.tiers.top_tier.log()))
      guesses[node] = levels[0].second;
  }

  // A node in no group is either slow, or alone on its switch.
  void place_the_rest(Switches& switches, bool expects_loners) {
    placed_ = in_company(labels_);
    std::vector<std::pair<Node, std::size_t>> strays;
    Labels guesses = labels_;
    for (Node node = 0; node < graph_.size(); ++node) {
      if (placed_[node]) continue;
      switches.guessed[node] = switches.unsure[node] = true;
      switches.stray[node] = sizes_.size() == 2;
      if (switches.sparse && sizes_.size() > 1) {
        place_among_gaps(node, switches, guesses);
        continue;
      }
      const auto levels = reach_of(node);
      if (levels.empty()) continue;
      guesses[node] = levels[0].second;
      switches.unsure[node] = levels.size() < 2 || levels[0].first - levels[1].first < gap_ / 2;
      const bool has_favourite = noise_ && levels.size() > 1 &&
                                 levels[0].first - levels[1].first >
                                     std::max(thresholds.tiers.same_level.log() / 2, 2 * *noise_);
      if (!has_favourite && std::abs(levels[0].first - outside_) <
                                std::max(thresholds.tiers.same_level.log(), gap_ / 4))
        strays.emplace_back(node, labels_[node]);
    }
    const bool are_alone =
        sizes_.size() > 1
            ? gap_ < graph_.limits.distance || (expects_loners && 4 * strays.size() > graph_.size())
            : gap_ < graph_.limits.distance && 2 * strays.size() >= graph_.size();
    switches.loners_may_be_slow =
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
  const Switches* below_;
  Neighbours all_;
  std::optional<double> noise_;
  double threshold_;
  Labels labels_;
  std::vector<bool> sound_;
  std::vector<bool> placed_;
  std::map<std::size_t, std::size_t> sizes_;  // of the groups, by label
  double inside_ = 0;
  double outside_ = 0;
  double lowest_ = 0;  // the levels of the farthest tier, and the nearest
  double highest_ = 0;
  double gap_ = 0;
};

}  // namespace

Switches learn_switches(const Graph& graph, bool expects_loners) {
  return Learner(graph, nullptr).learn(expects_loners);
}

Switches learn_above(const Graph& graph, const Switches& leaves) {
  const auto crosses = [&](const Edge& edge) { return !leaves.joins(edge); };
  return std::ranges::any_of(graph.edges, crosses) ? Learner(graph, &leaves).learn(true)
                                                   : one_switch(graph);
}

}  // namespace commgauge
