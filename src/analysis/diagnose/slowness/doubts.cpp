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
  std::vector<EdgeIndex> fast;
  double excess = 0;
  for (EdgeIndex i = 0; i < graph.edges.size(); ++i) {
    const Edge& edge = graph.edges[i];
    if (!edge.top || edge.reverse == no_edge || edge.reverse < i) continue;
    const double both_ways = std::min(edge.first, graph.edges[edge.reverse].first) - edge.expected;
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
  if (doubt.empty() && !has_standard) doubt = doubt_about_fast_pairs(search);
  if (doubt.empty()) return;
  search.diagnosis.cover(false, CoverageStatus::untested, std::move(doubt), search.graph.endpoints);
}

}  // namespace commgauge
