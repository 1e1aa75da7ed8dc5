#include "analysis/diagnose/slowness/light_load.hpp"

#include <algorithm>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

constexpr std::size_t least_for_modes = 12;

struct Change {
  double busy;
  double light;
};

// A pair is slow if either end is, so a third of the hosts can slow most pairs. The fastest fifth
// then sets the standard, if it is one level and stands apart.
std::vector<double> upper_mode(const std::vector<double>& speeds, double width) {
  const double anchor = order_statistic(speeds, 0.8);
  std::vector<double> upper;
  std::size_t just_below = 0;
  for (const double speed : speeds) {
    if (speed > anchor - width) {
      upper.push_back(speed);
    } else if (speed > anchor - 2 * width) {
      ++just_below;
    }
  }
  const bool stands_apart = speeds.size() >= least_for_modes && 4 * just_below < upper.size() &&
                            robust_deviation(upper) < width / 2.5;
  return stands_apart ? upper : speeds;
}

LightLook light_look_at(const Graph& graph, const Edge& edge) {
  LightLook look;
  if (!edge.link->has_more_records()) return look;
  for (const Record* record : edge.link->records) {
    const double rate = record->phase == CheckPhase::light ? busbw_GBps(*record).value_or(0) : 0;
    if (rate <= 0) continue;
    look = {std::max(look.speed, graph.speed_of(rate)), look.count + 1,
            look.was_alone || record->method->concurrent == 1};
  }
  return look;
}

}  // namespace

void expect_under_light_load(Graph& graph, const Switches& switches, Baseline& baseline) {
  const auto has_look = [&](const Edge& edge) { return light_look_at(graph, edge).count > 0; };
  if (graph.metric != Metric::bandwidth || std::ranges::none_of(graph.edges, has_look)) return;
  std::vector<LightLook> looks;
  std::vector<double> bests;
  std::array<std::vector<Change>, 2> tiers;  // between leaves, and inside them
  for (const Edge& edge : graph.edges) {
    const LightLook& look = looks.emplace_back(light_look_at(graph, edge));
    bests.push_back(std::max(edge.best, look.speed));
    if (look.count > 0) tiers.at(edge.top ? 1 : 0).push_back({edge.first, look.speed});
  }
  const std::size_t pairs = tiers[0].size() + tiers[1].size();
  const std::vector<Change>& changes = tiers[0].empty() ? tiers[1] : tiers[0];
  std::vector<double> speeds;
  std::ranges::transform(changes, std::back_inserter(speeds), &Change::busy);
  const double busy = median(speeds);
  // A pair that was fast already may lie inside a leaf that was not learnt.
  speeds.clear();
  for (const Change& change : changes) {
    if (change.busy < busy + graph.limits.host) speeds.push_back(change.light);
  }
  speeds = upper_mode(speeds, graph.limits.host);
  const double level = median(speeds);
  const double noise = robust_deviation(speeds);
  const double gain = level - busy;
  const double fastest =
      order_statistic(std::move(bests), 0.99) - thresholds.noise.look_deviations * noise;
  baseline.light = {level, noise, gain, std::max(level, fastest), pairs, std::move(looks)};

  // A pair between leaves that met no other flow is nearly as fast as one inside a leaf, and among
  // few pairs it is learnt as such.
  const bool is_near_top = level > baseline.top - graph.limits.pair;
  if (!switches.sparse || switches.given || !is_near_top || gain < graph.limits.host) return;
  for (Edge& edge : graph.edges) {
    if (edge.top) edge.expected = std::min(edge.expected, level);
  }
}

}  // namespace commgauge
