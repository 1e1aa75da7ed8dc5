// What `check` should measure again, where nothing is blamed yet.
#include "analysis/diagnose/model/paths.hpp"

namespace commgauge {
namespace {

// Among thousands of endpoints, a heavy tail would hit one of them twice or three times in a row.
constexpr std::size_t most_lone_looks = 4;

// Asks for the next look at a side that has not reached the standard. Returns whether it has had
// few.
bool retest_lightly(const FabricModel& model, const Side& side) {
  const Flows& flows = model.flows;
  FlowIndices others;
  int retests = 0;
  std::size_t alone = 0;
  for (const FlowIndex i : side.flows) {
    const auto [sender, receiver] = model.nics.sides_of(flows.all[i]);
    retests += flows.all[i].retests;
    alone += flows.all[i].retests_alone > 0 ? 1U : 0U;
    if (flows.all[i].retests_alone == 0 && (sender->is_proven || receiver->is_proven))
      others.push_back(i);
  }
  if (alone >= most_lone_looks || others.empty()) return false;
  // Pairs inside a leaf tell most. One look clears most endpoints.
  const Flow& next = flows.all[std::ranges::min(others, {}, [&](FlowIndex i) {
    return std::pair(flows.all[i].retests, !model.layout.joins(flows.all[i]));
  })];
  model.retest(next.src, next.dst, retests);
  return true;
}

}  // namespace

// Busy uplinks hide any cap above their own rate, and in a sample most endpoints never meet a
// neighbour. So `check` measures pairs again a few at a time, until each has shown the full rate.
bool cover_unproven_nics(const FabricModel& model) {
  const Flows& flows = model.flows;
  std::size_t light = 0;
  std::size_t relieved = 0;
  for (const Flow& flow : flows.all) {
    if (flow.company > OtherTraffic::light) continue;
    ++light;
    relieved += flow.best > -flows.limits.nic ? 1U : 0U;
  }
  const bool can_prove = flows.has_light_load && 4 * relieved > light;
  std::vector<std::size_t> pending;
  std::vector<std::size_t> hidden;
  double lowest = 0;
  for (Node node = 0; node < flows.node_count(); ++node) {
    for (const Side& side : model.nics[node].sides) {
      if (side.flows.empty() || side.is_proven || model.is_blamed[node]) continue;
      (can_prove && retest_lightly(model, side) ? pending : hidden).push_back(node);
      lowest = std::min(lowest, side.ceiling.speed);
    }
  }
  const MatrixDiagnosis& diagnosis = model.diagnosis;
  if (!pending.empty())
    diagnosis.cover(false, CoverageStatus::untested, reason::SlowUnderLightLoad{}, pending);
  if (!hidden.empty())
    diagnosis.cover(false, CoverageStatus::partial,
                    reason::HiddenByUplinks{diagnosis.hosts_of(hidden), std::exp(lowest)});
  return can_prove;
}

// A slow uplink among collisions is as slow alone. To retest every slow flow would take too long,
// so each NIC offers the one whose speed is rarest. Once one is slow alone, the flows of its two
// ends follow, until they show what they have in common.
void retest_collisions(const FabricModel& model, const Paths& paths) {
  constexpr std::size_t enough_confirmed = 48;
  const Flows& flows = model.flows;
  if (flows.local || flows.metric == Metric::latency ||
      (!paths.is_busy && paths.lowest_level > -paths.limit))
    return;
  // It must not depend on the retests, or each pass would offer other flows.
  const auto own_band = [&](const PathFlow& path) {
    return std::lround(flows.all[path.flow].first / flows.level_width());
  };
  std::unordered_map<long, std::size_t> band_sizes;
  std::vector<bool> is_near_a_bad_path(flows.node_count());
  std::size_t confirmed = 0;
  for (const PathFlow& path : paths.all) {
    const Flow& flow = flows.all[path.flow];
    ++band_sizes[own_band(path)];
    if (path.state != PathState::bad || flow.retests_alone == 0) continue;
    is_near_a_bad_path[flow.src] = is_near_a_bad_path[flow.dst] = true;
    ++confirmed;
  }
  std::vector<const PathFlow*> offered(2 * flows.node_count());
  std::vector<const PathFlow*> wanted;
  for (const PathFlow& path : paths.all) {
    const Flow& flow = flows.all[path.flow];
    if (flow.first >= -paths.limit || !path.may_collide) continue;
    for (const PathFlow** own : {&offered[2 * flow.src], &offered[2 * flow.dst + 1]}) {
      if (*own == nullptr || band_sizes[own_band(path)] < band_sizes[own_band(**own)]) *own = &path;
    }
    if (confirmed < enough_confirmed && path.state == PathState::collided &&
        wanted.size() < 4 * enough_confirmed &&
        (is_near_a_bad_path[flow.src] || is_near_a_bad_path[flow.dst]))
      wanted.push_back(&path);
  }
  std::ranges::copy_if(offered, std::back_inserter(wanted), [&](const PathFlow* path) {
    return path != nullptr &&
           (path->state == PathState::collided ||
            (path->state == PathState::good && flows.all[path->flow].retests == 0 &&
             flows.all[path->flow].was_crowded));
  });
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  for (const PathFlow* path : wanted) {
    const Flow& flow = flows.all[path->flow];
    model.retest(flow.src, flow.dst, flow.retests);
  }
}

}  // namespace commgauge
