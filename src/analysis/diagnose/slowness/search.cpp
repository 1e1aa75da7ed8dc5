#include "analysis/diagnose/slowness/search.hpp"

#include <algorithm>

#include "commgauge/statistics.hpp"

namespace commgauge {
namespace {

constexpr std::size_t edges_to_confirm = 3;
constexpr int rechecks_of_each = 2;
constexpr int rechecks_of_a_lone_pair = 3;

double limited(const Graph& graph, double least, double by_noise, Gap most) {
  return std::max(least,
                  graph.metric == Metric::bandwidth ? std::min(by_noise, most.log()) : by_noise);
}

}  // namespace

double SlownessSearch::host_limit(std::size_t edges, bool top) const {
  const double noise =
      top ? baseline.top_noise : std::max(baseline.top_noise, baseline.across_noise);
  return limited(graph, graph.limits.host,
                 thresholds.noise.host_deviations * noise / std::sqrt(static_cast<double>(edges)),
                 thresholds.noise.most_for_host);
}

double SlownessSearch::pair_limit(bool top) const {
  const double limit =
      limited(graph, graph.limits.pair,
              thresholds.noise.pair_deviations * std::max(baseline.noise(top), graph.scatter),
              thresholds.noise.most_for_pair);
  return top ? limit : std::max(limit, baseline.contention + graph.limits.pair);
}

std::vector<std::size_t> SlownessSearch::endpoints_of(const std::vector<Node>& nodes) const {
  std::vector<std::size_t> endpoints;
  endpoints.reserve(nodes.size());
  for (const Node node : nodes) endpoints.push_back(graph.endpoints[node]);
  return endpoints;
}

bool SlownessSearch::confirm(const std::vector<EdgeIndex>& edges) const {
  const int wanted = edges.size() <= 2 ? rechecks_of_a_lone_pair : rechecks_of_each;
  const std::size_t needed = std::min(edges.size(), edges_to_confirm);
  std::vector<const Edge*> chosen;
  chosen.reserve(edges.size());
  for (const EdgeIndex i : edges) chosen.push_back(&graph.edges[i]);
  std::ranges::stable_sort(chosen, std::greater(), [&](const Edge* edge) {
    return std::pair{graph.reading(*edge).rechecks_alone, graph.reading(*edge).rechecks};
  });
  chosen.resize(needed);
  for (const Edge* edge : chosen) {
    if (graph.reading(*edge).rechecks_alone < wanted) diagnosis.suspect(*edge->link, graph.metric);
  }
  return std::ranges::all_of(
      chosen, [&](const Edge* edge) { return graph.reading(*edge).rechecks_alone > 0; });
}

void SlownessSearch::weigh(Finding& finding, const std::vector<EdgeIndex>& edges) const {
  // Figures from two tiers would have a median that belongs to neither.
  const bool has_top = std::ranges::any_of(edges, [&](EdgeIndex i) { return graph.edges[i].top; });
  std::vector<double> measured;
  std::vector<double> expected;
  for (const EdgeIndex i : edges) {
    if (graph.edges[i].top != has_top) continue;
    measured.push_back(graph.edges[i].best);
    expected.push_back(graph.edges[i].expected);
  }
  const double speed = median(measured);
  const double standard = median(expected);
  finding.metric = graph.metric;
  finding.measured = graph.figure_of(speed);
  finding.expected = graph.figure_of(standard);
  finding.reach = static_cast<double>(edges.size()) * (1 - std::exp(speed - standard)) *
                  (graph.metric == Metric::latency ? 0.5 : 1);
}

}  // namespace commgauge
