// The cases in which a fault could pass for the shape of the fabric.
#include <algorithm>

#include "analysis/diagnose/slowness/search.hpp"

namespace commgauge {
namespace {

using reason::AmbiguousShape;

constexpr std::size_t least_peers_to_learn_from = 4;

std::optional<AmbiguousShape> ambiguity_of_fast_pairs(const SlownessSearch& search) {
  const Graph& graph = search.graph;
  const auto& gaps = thresholds.fast_pairs;
  const double margin =
      std::max(gaps.least.log(), search.pair_limit(true) + gaps.beyond_pair_limit.log());
  const std::optional<LightLevel>& light = search.baseline.light;
  std::vector<EdgeIndex> fast;
  double excess = 0;
  for (EdgeIndex i = 0; i < graph.edges.size(); ++i) {
    const Edge& edge = graph.edges[i];
    if (!edge.top || edge.reverse == no_edge || edge.reverse < i) continue;
    const double both_ways = std::min(edge.first, graph.edges[edge.reverse].first) -
                             std::max(edge.expected, light ? light->speed : edge.expected);
    if (both_ways < margin) continue;
    fast.push_back(i);
    excess = std::max(excess, both_ways);
  }
  // No link is faster than its two NICs, so one fast pair is the same matrix as all others slow.
  const bool telling = graph.metric == Metric::bandwidth || graph.size() == 4 ||
                       excess > margin + gaps.more_for_one.log() ||
                       (fast.size() > 1 && 20 * fast.size() >= graph.edges.size());
  if (fast.empty() || !telling) return std::nullopt;
  return AmbiguousShape{AmbiguousShape::Kind::fast_pairs, graph.metric,
                        search.diagnosis.pairs_of(graph.links_of(fast))};
}

// Among few pairs, a slow uplink and the tiers blur into what looks like noise, or into a tier of
// their own. Then pairs differ far more than their own two directions do.
std::optional<AmbiguousShape> ambiguity_of_blur(const SlownessSearch& search) {
  const Graph& graph = search.graph;
  const Switches& switches = search.switches;
  if (graph.metric == Metric::latency || !switches.sparse || !switches.names.empty())
    return std::nullopt;
  const auto noise = noise_between_directions(graph);
  if (!noise) return std::nullopt;
  const Baseline& baseline = search.baseline;
  const double lowest_tier = baseline.far.value_or(baseline.across.value_or(baseline.top));
  const auto is_below = [&](const Edge& edge) {
    return edge.reverse != no_edge && !edge.blamed &&
           edge.shortfall() <= search.pair_limit(edge.top) &&
           std::max(edge.best, graph.edges[edge.reverse].best) <
               lowest_tier - std::max(graph.limits.pair, 6 * *noise);
  };
  const bool is_blurred =
      std::max(baseline.top_noise, baseline.across_noise) > std::max(4 * *noise, graph.limits.host);
  if (!is_blurred && std::ranges::count_if(graph.edges, is_below) < 6) return std::nullopt;
  return AmbiguousShape{AmbiguousShape::Kind::blurred};
}

std::optional<AmbiguousShape> ambiguity_of_switches(const SlownessSearch& search) {
  const Graph& graph = search.graph;
  const Switches& switches = search.switches;
  const double gap = search.baseline.top - search.baseline.across.value_or(search.baseline.top);
  if (graph.metric == Metric::latency || gap < graph.limits.pair) return std::nullopt;
  if (switches.count() == 2 && gap > thresholds.uplinks.deepest_oversubscription.log()) {
    return AmbiguousShape{AmbiguousShape::Kind::deep_gap};
  }
  if (switches.given) return std::nullopt;
  if (graph.edges.size() < graph.size() * std::min(least_peers_to_learn_from, graph.size() - 1)) {
    return AmbiguousShape{AmbiguousShape::Kind::too_few_pairs};
  }
  if (!switches.loners_may_be_slow) return std::nullopt;
  std::vector<Node> loners;
  for (const std::vector<Node>& members : switches.members) {
    if (members.size() == 1) loners.push_back(members[0]);
  }
  return AmbiguousShape{.kind = AmbiguousShape::Kind::lone_hosts,
                        .hosts = search.diagnosis.hosts_of(search.endpoints_of(loners))};
}

}  // namespace

void cover_ambiguous_shapes(const SlownessSearch& search) {
  if (search.graph.local || search.graph.scheduled) return;
  const bool has_standard = search.diagnosis.options.expected_GBps.has_value();
  std::optional<AmbiguousShape> shape = ambiguity_of_switches(search);
  if (!shape) shape = ambiguity_of_blur(search);
  if (!shape && !has_standard) shape = ambiguity_of_fast_pairs(search);
  if (!shape) return;
  // The rails share their hosts, so once is enough.
  const auto is_the_same = [&](const CoverageItem& item) {
    const auto* const earlier = std::get_if<AmbiguousShape>(&item.reason);
    return earlier != nullptr && *earlier == shape;
  };
  if (std::ranges::any_of(search.diagnosis.whole.coverage, is_the_same) &&
      !search.diagnosis.matrix.rail_of(search.graph.endpoints[0]).empty())
    return;
  search.diagnosis.cover(false, CoverageStatus::untested, *shape, search.graph.endpoints);
}

}  // namespace commgauge
