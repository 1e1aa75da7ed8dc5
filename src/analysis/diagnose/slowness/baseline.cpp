#include "analysis/diagnose/slowness/baseline.hpp"

#include <algorithm>

#include "results/statistics.hpp"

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

bool is_sound(const Switches& switches, const Edge& edge) {
  return switches.sound[edge.src] && switches.sound[edge.dst];
}

// Of two known leaves, the faster sets the standard, even if it has fewer pairs.
double level_of_most_leaves(const Graph& graph, const Switches& switches, double usual) {
  if (!switches.given) return usual;
  std::vector<std::vector<double>> inside(switches.count());
  for (const Edge& edge : graph.edges) {
    if (switches.joins(edge)) inside[switches.of[edge.src]].push_back(edge.first);
  }
  std::vector<double> levels;
  for (const std::vector<double>& speeds : inside) {
    if (speeds.size() >= least_for_noise) levels.push_back(level_of(speeds));
  }
  return levels.size() > 1 && level_of(levels) > usual + graph.limits.host ? level_of(levels)
                                                                           : usual;
}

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
  best = std::max(best, level_of_most_leaves(graph, switches, usual));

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

double Baseline::level_across(const Switches& switches, const Edge& edge) const {
  if (in_pod && far) return switches.leaves_its_pod(edge) ? *far : *in_pod;
  return far ? std::min(across.value_or(top), *far) : across.value_or(top);
}

Baseline expect_by_tier(Graph& graph, const Switches& switches) {
  std::vector<double> inside;
  std::vector<double> across;
  std::array<std::vector<double>, 2> by_pod;
  for (const Edge& edge : graph.edges) {
    if (!is_sound(switches, edge)) continue;
    (switches.joins(edge) ? inside : across).push_back(edge.first);
    if (!switches.joins(edge))
      by_pod.at(switches.leaves_its_pod(edge) ? 1 : 0).push_back(edge.first);
  }

  Baseline baseline{.top = level_of(inside.empty() ? across : inside)};
  const double usual = baseline.top;
  baseline.top = best_proven_level(graph, switches, usual);
  if (!inside.empty() && !across.empty()) baseline.across = level_of(across);
  baseline.lowest = order_statistic(across.empty() ? inside : across, 0.2);
  for (Node node = 0; switches.sparse && node < graph.size(); ++node) {
    std::vector<double> speeds;
    for (const Direction direction : {Direction::send, Direction::receive}) {
      for (const EdgeIndex i : graph.edges_of(node, direction))
        speeds.push_back(graph.edges[i].first);
    }
    baseline.floors.push_back(order_statistic(speeds, 0.3));
  }
  if (baseline.across && !by_pod[0].empty() && !by_pod[1].empty()) {
    baseline.in_pod = level_of(by_pod[0]);
    baseline.far = level_of(by_pod[1]);
  }
  for (Edge& edge : graph.edges) {
    edge.top = switches.joins(edge) || inside.empty();
    edge.expected = baseline.top;
  }
  baseline.top_noise = baseline.top > usual ? 0 : noise_of(inside.empty() ? across : inside);
  // Each may hold a million speeds, and expect_across() needs as much again.
  across = std::vector<double>();
  by_pod = {};
  expect_across(graph, switches, baseline);
  return baseline;
}

void expect_across(Graph& graph, const Switches& switches, Baseline& baseline) {
  const auto block_of = [&](const Edge& edge) {
    return Block{switches.of[edge.src], switches.of[edge.dst]};
  };
  std::map<Block, std::vector<double>> blocks;
  for (const Edge& edge : graph.edges) {
    // A host that never met another of its leaf would set its own standard.
    const bool is_unplaced =
        switches.sparse && (switches.guessed[edge.src] || switches.guessed[edge.dst]);
    if (!switches.joins(edge) && is_sound(switches, edge) && !is_unplaced)
      blocks[block_of(edge)].push_back(edge.first);
  }
  std::vector<double> residuals;
  for (const auto& [block, speeds] : blocks) {
    if (speeds.size() < least_for_block) continue;
    const double level = baseline.blocks[block] = level_of(speeds);
    for (const double speed : speeds) residuals.push_back(speed - level);
  }
  const double noise = std::max(noise_of(residuals), baseline.top_noise);
  residuals.clear();
  bool crowded = false;
  for (Edge& edge : graph.edges) {
    if (edge.top) continue;
    edge.expected = baseline.level_across(switches, edge);
    // A block keeps to its tier unless it plainly differs, or it would absorb a slight fault.
    if (const auto own = baseline.blocks.find(block_of(edge)); own != baseline.blocks.end()) {
      const auto count = static_cast<double>(blocks.at(own->first).size());
      if (std::abs(own->second - edge.expected) > noise * std::max(1.0, 4 / std::sqrt(count)))
        edge.expected = own->second;
    }
    if (is_sound(switches, edge)) residuals.push_back(edge.first - edge.expected);
    crowded = crowded || graph.reading(edge).crowded;
  }
  baseline.across_noise =
      residuals.size() < least_for_noise ? baseline.top_noise : noise_of(residuals);
  if (crowded && !residuals.empty() && baseline.across < baseline.top - graph.limits.uplink)
    baseline.contention = std::max(-order_statistic(residuals, 0.15), 0.0);
}

void compare_with_other_rails(const std::vector<Baseline*>& rails) {
  if (rails.size() < 3) return;
  std::vector<double> nearest;
  std::vector<double> farthest;
  std::vector<double> far_levels;
  std::vector<double> lowest;
  for (const Baseline* rail : rails) {
    nearest.push_back(rail->top - rail->in_pod.value_or(rail->across.value_or(rail->top)));
    lowest.push_back(rail->lowest);
    if (!rail->far) continue;
    farthest.push_back(rail->top - *rail->far);
    far_levels.push_back(*rail->far);
  }
  for (Baseline* rail : rails) {
    rail->elsewhere = order_statistic(nearest, 0.5);
    rail->lowest = median(lowest);
    if (2 * farthest.size() < rails.size()) continue;
    rail->far_elsewhere = order_statistic(farthest, 0.5);
    if (!rail->far && rail->across) rail->far = std::min(median(far_levels), rail->top);
  }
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
