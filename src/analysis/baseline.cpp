#include "analysis/baseline.hpp"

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
  baseline.top_noise = noise_of(inside);
  baseline.across_noise = across.size() < least_for_noise ? baseline.top_noise : noise_of(across);
  if (crowded && !across.empty() && baseline.across < baseline.top - graph.limits.uplink) {
    baseline.contention = std::max(-order_statistic(across, 0.15), 0.0);
  }
  return baseline;
}

Baseline expect_by_position(Graph& graph, const LinkMatrix& matrix) {
  const auto place_of = [&](std::size_t endpoint) {
    return matrix.endpoints[endpoint].view().substr(matrix.hosts[endpoint].view().size());
  };
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Edge*>> positions;
  std::vector<double> all;
  for (Edge& edge : graph.edges) {
    positions[{place_of(graph.endpoints[edge.src]), place_of(graph.endpoints[edge.dst])}].push_back(
        &edge);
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
