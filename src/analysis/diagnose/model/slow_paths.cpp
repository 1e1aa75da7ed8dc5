// Turns the bad paths into faults, and says what collisions and noise may hide.
#include "analysis/diagnose/faults/culprits.hpp"
#include "analysis/diagnose/model/paths.hpp"

namespace commgauge {
namespace {

void doubt_pair(const FabricModel& model, const Paths& paths, const PathFlow& path, Fault& fault) {
  const Flows& flows = model.flows;
  const Flow& flow = flows.all[path.flow];
  const auto [sender, receiver] = model.nics.sides_of(flow);
  const SuspectedEnds ends{sender->ceiling.speed < flow.best + paths.limit / 2,
                           receiver->ceiling.speed < flow.best + paths.limit / 2};
  if (!flows.both_ways &&
      (ends.src || ends.dst ||
       std::min(sender->flows.size(), receiver->flows.size()) <= (flows.directed ? 1U : 2U))) {
    fault.alternative = alternative::AnEndOneWay{};
    return;
  }
  const bool is_oversubscribed = paths.lowest_level - paths.relief < -paths.limit;
  if (is_oversubscribed && path.may_collide && flow.company != OtherTraffic::none &&
      flows.metric == Metric::bandwidth && !flows.local &&
      paths.shortfall(path) < parameters.collisions.two_flows.log()) {
    fault.alternative = alternative::Collision{};
    return;
  }
  const Nodes& nodes = flows.parts[flows.part_of[flow.src]].nodes;
  const auto third =
      std::ranges::find_if(nodes, [&](Node node) { return node != flow.src && node != flow.dst; });
  const auto name = [&](Node node) { return flows.matrix.endpoints[node]; };
  std::vector<NamedPair> pairs;
  if (ends.src) pairs.push_back({name(flow.src), third == nodes.end() ? Label() : name(*third)});
  if (ends.dst) pairs.push_back({third == nodes.end() ? Label() : name(*third), name(flow.dst)});
  suspect_ends(fault, ends, alternative::AnEnd::Test::these_pairs, std::move(pairs));
  if (!sender->is_proven && !receiver->is_proven && nodes.size() > 2 && !flows.local)
    fault.blames_hosts = false;  // it may be their leaf
  // Where flows share uplinks, a slow path is seldom one pair's alone.
  if (!fault.alternative && paths.is_busy && path.may_collide && flow.company == OtherTraffic::none)
    fault.alternative = alternative::SharedUplink{};
  // What was learnt as a leaf may be several.
  const bool is_sheltered =
      !path.may_collide && (model.layout_of(flow.src).is_given() ||
                            paths.shortfall(path) > parameters.collisions.two_flows.log());
  if (fault.alternative || is_sheltered || flow.company == OtherTraffic::none ||
      flows.metric == Metric::latency || flows.local)
    return;
  if (flow.was_crowded) fault.alternative = alternative::Congestion{};
  if (!flow.was_crowded &&
      (paths.is_busy || std::abs(paths.shortfall(path) - std::log(2)) < flows.level_width()))
    fault.alternative = alternative::Collision{};
}

void blame_bad_paths(FabricModel& model, const Paths& paths) {
  const Flows& flows = model.flows;
  if (std::ranges::none_of(paths.all,
                           [](const PathFlow& path) { return path.state == PathState::bad; }))
    return;
  Observations observations;
  observations.reserve(paths.all.size());
  std::map<const Link*, const PathFlow*> bad;
  for (const PathFlow& path : paths.all) {
    const Flow& flow = flows.all[path.flow];
    if (path.state == PathState::good) observations.push_back({flow.link});
    if (path.state != PathState::bad) continue;
    observations.push_back({flow.link, true,
                            static_cast<float>(flows.figure_of(flow.standard + flow.best)),
                            static_cast<float>(flows.figure_of(flow.standard + path.expected))});
    bad.emplace(flow.link, &path);
  }
  for (const Culprit& culprit : find_culprits(model.diagnosis, observations, flows.directed)) {
    Fault& fault = blame_slow_culprit(model.diagnosis, culprit, flows.metric);
    FlowIndices evidence;
    for (const Observation& one : culprit.evidence) evidence.push_back(bad.at(one.link)->flow);
    fault.remeasured = model.confirm(evidence);
    if (culprit.endpoints.size() <= 2) {
      for (const std::size_t node : culprit.endpoints) model.is_blamed[node] = true;
    }
    if (culprit.place == Culprit::Place::pair)
      doubt_pair(model, paths, *bad.at(culprit.evidence[0].link), fault);
    const auto has_unproven_peer = [&](FlowIndex i) {
      const auto [sender, receiver] = model.nics.sides_of(flows.all[i]);
      return !(flows.all[i].src == culprit.endpoints[0] ? receiver : sender)->is_proven;
    };
    if (fault.kind == FindingKind::host && std::ranges::any_of(evidence, has_unproven_peer) &&
        !fault.alternative && !flows.local)
      fault.alternative = alternative::SlowPeers{};
    // The NICs' own fit has found it no slower than its paths explain.
    if (culprit.place == Culprit::Place::endpoint && !fault.alternative && !flows.local)
      fault.alternative = alternative::SharedUplink{};
  }
}

void report_collisions(const FabricModel& model, const Paths& paths) {
  const Flows& flows = model.flows;
  Links collided;
  Speeds depths;
  std::size_t recovered = 0;
  std::size_t exposed = 0;
  for (const PathFlow& path : paths.all) {
    exposed += path.may_collide ? 1U : 0U;
    if (path.state == PathState::collided) collided.push_back(flows.all[path.flow].link);
    if (paths.first_shortfall(path) <= paths.limit || path.state > PathState::collided) continue;
    recovered += path.state == PathState::good ? 1U : 0U;
    if (path.may_collide) depths.push_back(static_cast<float>(paths.first_shortfall(path)));
  }
  MatrixDiagnosis& diagnosis = model.diagnosis;
  if (recovered > 0 && !paths.is_busy)
    diagnosis.whole.properties.push_back({property::RecoveredPairs{flows.metric, recovered}});
  if (flows.metric == Metric::latency || !paths.is_busy || depths.empty()) return;
  if (paths.relief == 0)
    diagnosis.whole.properties.push_back({property::Collisions{
        static_cast<double>(depths.size()) / static_cast<double>(exposed),
        std::exp(-quantile_of(depths, 0.5)), std::exp(-std::ranges::max(depths))}});
  if (collided.empty()) return;
  diagnosis.cover(flows.local, CoverageStatus::partial,
                  reason::HiddenByCollisions{diagnosis.pairs_of(collided)});
}

void report_undecided(const FabricModel& model, const Paths& paths) {
  const Flows& flows = model.flows;
  Links undecided;
  bool is_deep = false;
  for (const PathFlow& path : paths.all) {
    if (path.state != PathState::undecided) continue;
    const Flow& flow = flows.all[path.flow];
    undecided.push_back(flow.link);
    is_deep |= flows.metric == Metric::bandwidth &&
               paths.shortfall(path) > parameters.collisions.deep.log();
    model.retest(flow.src, flow.dst, flow.retests);
  }
  if (!undecided.empty())
    model.diagnosis.leave_untested(
        reason::ScatteredSlowPairs{flows.metric, model.diagnosis.pairs_of(undecided), is_deep},
        undecided);
}

}  // namespace

double blame_slow_paths(FabricModel& model) {
  Paths paths = expect_of_paths(model);
  blame_flapping(model, paths);
  tell_collisions_from_faults(model, paths);
  blame_bad_paths(model, paths);
  report_undecided(model, paths);
  report_collisions(model, paths);
  retest_collisions(model, paths);
  return paths.deepest_excused() + 2 * model.flows.noise - paths.lowest_level;
}

}  // namespace commgauge
