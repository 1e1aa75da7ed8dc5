#include "analysis/diagnose/slowness/light_load.hpp"

#include <algorithm>

#include "commgauge/statistics.hpp"

namespace commgauge {

LightLook light_look_at(const Graph& graph, const Edge& edge) {
  LightLook look;
  if (graph.metric != Metric::bandwidth || !edge.link->has_more_records()) return look;
  for (const Record* record : edge.link->records) {
    const double rate = record->phase == CheckPhase::light ? busbw_GBps(*record).value_or(0) : 0;
    if (rate <= 0) continue;
    look = {std::max(look.speed, graph.speed_of(rate)), look.count + 1,
            look.was_alone || record->concurrent == 1};
  }
  return look;
}

void expect_under_light_load(Graph& graph, const Switches& switches, Baseline& baseline) {
  std::array<std::vector<double>, 2> light;  // between leaves, and inside them
  std::array<std::vector<double>, 2> busy;
  for (const Edge& edge : graph.edges) {
    const LightLook look = light_look_at(graph, edge);
    if (look.count == 0) continue;
    light.at(edge.top ? 1 : 0).push_back(look.speed);
    busy.at(edge.top ? 1 : 0).push_back(edge.first);
  }
  const std::size_t tier = light[0].empty() ? 1 : 0;
  if (light.at(tier).empty()) return;
  const double level = median(light.at(tier));
  const double gain = level - median(busy.at(tier));
  baseline.light = {level, robust_deviation(light.at(tier)), gain};

  // A pair between leaves that met no other flow is nearly as fast as one inside a leaf, and among
  // few pairs it is learnt as such.
  const bool is_near_top = level > baseline.top - graph.limits.pair;
  if (!switches.sparse || switches.given || !is_near_top || gain < graph.limits.host) return;
  for (Edge& edge : graph.edges) {
    if (edge.top) edge.expected = std::min(edge.expected, level);
  }
}

}  // namespace commgauge
