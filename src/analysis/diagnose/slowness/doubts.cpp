#include <algorithm>

#include "analysis/diagnose/slowness/search.hpp"

namespace commgauge {
namespace {

constexpr std::size_t least_peers_to_learn_from = 4;

std::string doubt_about_fast_pairs(const SlownessSearch& search) {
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
  if (fast.empty() || !telling) return "";
  return fmt::format(
      "Either these pairs are unusually fast in {}, or all the others are slow: {}; --expect "
      "settles it.",
      name_of(graph.metric), search.diagnosis.list_pairs(graph.links_of(fast)));
}

// Among few pairs, a slow uplink and the tiers blur into what looks like noise, or into a tier of
// their own. Then pairs differ far more than their own two directions do.
std::string doubt_about_blur(const SlownessSearch& search) {
  const Graph& graph = search.graph;
  const Switches& switches = search.switches;
  const auto noise = noise_between_directions(graph);
  if (graph.metric == Metric::latency || !switches.sparse || !switches.names.empty() || !noise)
    return "";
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
  if (!is_blurred && std::ranges::count_if(graph.edges, is_below) < 6) return "";
  return "Speeds differ in a way that so few pairs cannot put down to switches or to a fault; "
         "measure more rounds, or give --topology.";
}

std::string doubt_about_switches(const SlownessSearch& search) {
  const Graph& graph = search.graph;
  const Switches& switches = search.switches;
  const double gap = search.baseline.top - search.baseline.across.value_or(search.baseline.top);
  if (graph.metric == Metric::latency || gap < graph.limits.pair) return "";
  if (switches.count() == 2 && gap > thresholds.uplinks.deepest_oversubscription.log()) {
    return "Pairs between the two switches are too slow for oversubscription alone; links --serial "
           "tells whether the uplink is at fault.";
  }
  if (switches.given) return "";
  if (graph.edges.size() < graph.size() * std::min(least_peers_to_learn_from, graph.size() - 1)) {
    return "The pairs are too few to tell slow links from links between switches; measure more, or "
           "give --topology.";
  }
  if (!switches.has_doubtful_loners) return "";
  std::vector<Node> loners;
  for (const std::vector<Node>& members : switches.members) {
    if (members.size() == 1) loners.push_back(members[0]);
  }
  return fmt::format(
      "Either {} each have a switch to themselves, or they are slow; --topology settles it.",
      search.diagnosis.list_hosts(search.endpoints_of(loners)));
}

}  // namespace

void raise_doubts(const SlownessSearch& search) {
  if (search.graph.local || search.graph.scheduled) return;
  const bool has_standard = search.diagnosis.options.expected_GBps.has_value();
  std::string doubt = doubt_about_switches(search);
  if (doubt.empty()) doubt = doubt_about_blur(search);
  if (doubt.empty() && !has_standard) doubt = doubt_about_fast_pairs(search);
  if (doubt.empty()) return;
  // The rails share their hosts, so once is enough.
  if (std::ranges::count(search.diagnosis.whole.coverage, doubt, &Coverage::reason) > 0 &&
      !search.diagnosis.matrix.rail_of(search.graph.endpoints[0]).empty())
    return;
  search.diagnosis.cover(false, CoverageStatus::untested, std::move(doubt), search.graph.endpoints);
}

}  // namespace commgauge
