#include "analysis/diagnose/slowness/search.hpp"

#include <algorithm>

#include <numeric>
#include "results/statistics.hpp"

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

double middle_mean(std::vector<double> values) {
  const auto cut = std::ssize(values) / 4;
  std::nth_element(values.begin(), values.begin() + cut, values.end());
  std::nth_element(values.begin() + cut, values.end() - cut, values.end());
  return std::accumulate(values.begin() + cut, values.end() - cut, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * cut);
}

double SlownessSearch::beyond_noise(std::size_t edges, bool top) const {
  const double noise =
      top ? baseline.top_noise : std::max(baseline.top_noise, baseline.across_noise);
  return thresholds.noise.host_deviations * noise / std::sqrt(static_cast<double>(edges));
}

std::optional<double> SlownessSearch::tolerance() const {
  const std::optional<double> share = diagnosis.options.tolerance;
  if (!share || graph.metric != Metric::bandwidth || graph.through_caches) return std::nullopt;
  return -std::log1p(-*share);
}

double SlownessSearch::host_limit(std::size_t edges, bool top) const {
  return limited(graph, std::max(graph.limits.host, tolerance().value_or(0)),
                 beyond_noise(edges, top), thresholds.noise.most_for_host);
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

void SlownessSearch::weigh(Fault& fault, const std::vector<EdgeIndex>& edges) const {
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
  fault.metric = graph.metric;
  fault.measured = graph.figure_of(speed);
  fault.expected = graph.figure_of(standard);
  fault.reach = static_cast<double>(edges.size()) * (1 - std::exp(speed - standard)) *
                (graph.metric == Metric::latency ? 0.5 : 1);
}

void SlownessSearch::explain(const std::vector<EdgeIndex>& edges) const {
  for (const bool top : {true, false}) {
    std::vector<double> shortfalls;
    std::vector<double> speeds;
    for (const EdgeIndex i : edges) {
      if (graph.edges[i].top != top) continue;
      shortfalls.push_back(graph.edges[i].shortfall());
      speeds.push_back(graph.edges[i].best);
    }
    if (speeds.empty()) continue;
    // The fault may scale its pairs or cap them.
    const double loss = std::max(median(shortfalls), 0.0);
    const double cap = median(speeds);
    for (const EdgeIndex i : edges) {
      Edge& edge = graph.edges[i];
      if (edge.top != top) continue;
      edge.expected = std::min(edge.expected - loss, cap);
      edge.blamed = true;
    }
  }
}

}  // namespace commgauge
