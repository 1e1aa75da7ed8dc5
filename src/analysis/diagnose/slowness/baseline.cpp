#include "analysis/diagnose/slowness/baseline.hpp"

#include <algorithm>

#include "commgauge/statistics.hpp"

namespace commgauge {
namespace {

// Fewer cannot tell noise from faults.
constexpr std::size_t least_for_noise = 12;
constexpr std::size_t least_for_block = 3;

double noise_of(const std::vector<double>& residuals) {
  return residuals.size() < least_for_noise ? 0 : robust_deviation(residuals);
}

// Of an even count this is the upper middle, so that of two edges the faster sets the standard.
double level_of(const std::vector<double>& speeds) { return order_statistic(speeds, 0.5); }

// The usual level is no standard if plainly better is on show. That is so if the user's topology
// puts hosts on one switch that are far faster in subsets, or if one host is far faster in one
// direction: its peers have then shown that they can take more than the others give them.
double best_proven_level(const Graph& graph, const Switches& switches, double usual) {
  double best = usual;
  std::vector<double> closest;
  for (const Edge& edge : graph.edges) {
    if (switches.given && switches.joins(edge) &&
        switches.learnt[edge.src] == switches.learnt[edge.dst])
      closest.push_back(edge.first);
  }
  if (!closest.empty() && level_of(closest) > usual + graph.limits.pair) best = level_of(closest);
  if (graph.metric == Metric::latency) return best;

  const double plainly = std::max(thresholds.host.proves_better.log(), 2 * graph.limits.host);
  for (Node node = 0; node < graph.size(); ++node) {
    std::array<std::vector<double>, 2> rows;
    for (const Direction direction : {Direction::send, Direction::receive}) {
      for (const EdgeIndex i : graph.edges_of(node, direction)) {
        if (switches.joins(graph.edges[i]))
          rows.at(static_cast<std::size_t>(direction)).push_back(graph.edges[i].first);
      }
    }
    if (std::min(rows[0].size(), rows[1].size()) < 2) continue;
    const auto [slower, faster] =
        std::minmax({order_statistic(rows[0], 0.24), order_statistic(rows[1], 0.24)});
    if (faster > usual + plainly && faster > slower + plainly) best = std::max(best, faster);
  }
  return best;
}

}  // namespace

Baseline expect_by_tier(Graph& graph, const Switches& switches) {
  const auto is_sound = [&](const Edge& edge) {
    return switches.sound[edge.src] && switches.sound[edge.dst];
  };
  const auto block_of = [&](const Edge& edge) {
    return Block{switches.of[edge.src], switches.of[edge.dst]};
  };
  std::vector<double> inside;
  std::vector<double> across;
  std::map<Block, std::vector<double>> blocks;
  for (const Edge& edge : graph.edges) {
    if (!is_sound(edge)) continue;
    (switches.joins(edge) ? inside : across).push_back(edge.first);
    if (!switches.joins(edge)) blocks[block_of(edge)].push_back(edge.first);
  }

  Baseline baseline{.top = level_of(inside.empty() ? across : inside)};
  const double usual = baseline.top;
  baseline.top = best_proven_level(graph, switches, usual);
  if (!inside.empty() && !across.empty()) baseline.across = level_of(across);
  for (const auto& [block, speeds] : blocks) {
    if (speeds.size() >= least_for_block) baseline.blocks[block] = level_of(speeds);
  }
  const bool one_tier = inside.empty();
  inside.clear();
  across.clear();
  bool crowded = false;
  for (Edge& edge : graph.edges) {
    edge.top = switches.joins(edge) || one_tier;
    edge.expected = edge.top ? baseline.top : baseline.across.value_or(baseline.top);
    if (const auto own = baseline.blocks.find(block_of(edge)); own != baseline.blocks.end()) {
      edge.expected = own->second;
    }
    if (is_sound(edge)) (edge.top ? inside : across).push_back(edge.first - edge.expected);
    crowded = crowded || (!edge.top && graph.reading(edge).crowded);
  }
  baseline.top_noise = baseline.top > usual ? 0 : noise_of(inside);
  baseline.across_noise = across.size() < least_for_noise ? baseline.top_noise : noise_of(across);
  if (crowded && !across.empty() && baseline.across < baseline.top - graph.limits.uplink) {
    baseline.contention = std::max(-order_statistic(across, 0.15), 0.0);
  }
  return baseline;
}

Baseline expect_by_position(Graph& graph, const LinkMatrix& matrix) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Edge*>> positions;
  std::vector<double> all;
  for (Edge& edge : graph.edges) {
    positions[{matrix.rail_of(graph.endpoints[edge.src]),
               matrix.rail_of(graph.endpoints[edge.dst])}]
        .push_back(&edge);
    all.push_back(edge.first);
  }
  std::vector<double> residuals;
  for (const auto& [position, edges] : positions) {
    std::vector<double> speeds;
    for (const Edge* edge : edges) speeds.push_back(edge->first);
    const double level = level_of(speeds);
    for (Edge* edge : edges) {
      edge->expected = level;
      residuals.push_back(edge->first - level);
    }
  }
  return {.top = level_of(all), .top_noise = noise_of(residuals)};
}

}  // namespace commgauge
