// Fits the model to the bandwidths and latencies of a matrix, and says what it could have missed.
#include <algorithm>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/fabric.hpp"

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

// Busy uplinks hide any cap above their own rate, and in a sample most endpoints never meet a
// neighbour. So `check` measures pairs again a few at a time, until each has shown the full rate.
// Returns whether it has done so.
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

// No link is faster than its two NICs, so one fast pair is the same matrix as all others slow.
void cover_fast_pairs(const FabricModel& model) {
  const Flows& flows = model.flows;
  const bool is_latency = flows.metric == Metric::latency;
  // A lone pair can owe its latency to where it lies.
  const double margin =
      std::max(parameters.fabric.fast_pair.log() +
                   (is_latency && flows.node_count() > 4 ? flows.limits.distance : 0),
               (parameters.noise.pair_deviations + 2) * flows.noise);
  std::map<std::pair<Node, Node>, int> ways;
  Links fast;
  for (const Flow& flow : flows.all) {
    if (flow.first > margin && ++ways[std::minmax(flow.src, flow.dst)] == (flows.both_ways ? 2 : 1))
      fast.push_back(flows.both_ways ? flows.matrix.find(flow.dst, flow.src) : flow.link);
  }
  if (fast.empty() || flows.scheduled || model.diagnosis.options.expected_GBps) return;
  using Shape = reason::AmbiguousShape;
  const Nodes& nodes = flows.parts[flows.part_of[fast[0]->src]].nodes;
  model.diagnosis.cover(
      false, CoverageStatus::untested,
      Shape{Shape::Kind::fast_pairs, flows.metric, model.diagnosis.pairs_of(fast)},
      {nodes.begin(), nodes.end()});
}

std::optional<double> share_lost(double gap) {
  constexpr double most = 0.95;
  const double share = std::floor(-100 * std::expm1(-gap) + 1) / 100;
  return share <= most ? std::optional(share) : std::nullopt;
}

// Returns the shortfall from which one more slow pair would have been found.
double blame_all(FabricModel& model) {
  blame_slow_uplinks(model);
  blame_slow_nics(model);
  blame_slow_parts(model);
  return blame_slow_paths(model);
}

// Among a few noisy flows, a fault also moves the standard and the noise that it is held against.
// So the claim is raised until the fit finds such a fault in each of these places.
class ClaimCheck {
 public:
  explicit ClaimCheck(const FabricModel& model) : model_(model), flows_(model.flows) {}

  [[nodiscard]] bool is_needed() const {
    return flows_.all.size() <= 300 &&
           (flows_.noise > 1.5 * parameters.noise.least || flows_.all.size() <= 12) &&
           model_.diagnosis.faults.empty();
  }

  [[nodiscard]] double for_a_nic(double gap) const {
    std::vector<Place> places;
    for (Node node = 0; node < flows_.node_count(); ++node) {
      FlowIndices both;
      for (const Side& side : model_.nics[node].sides) {
        if (flows_.both_ways && side.flows.size() > 1) places.emplace_back(node, side.flows);
        both.insert(both.end(), side.flows.begin(), side.flows.end());
      }
      if (both.size() > 1) places.emplace_back(node, both);
    }
    return raised(gap, std::move(places));
  }

  [[nodiscard]] double for_a_pair(double gap) const {
    std::vector<Place> places;
    for (FlowIndex i = 0; i < flows_.all.size(); ++i)
      places.emplace_back(flows_.all[i].src, FlowIndices{i});
    return raised(gap, std::move(places));
  }

 private:
  using Place = std::pair<Node, FlowIndices>;

  [[nodiscard]] double raised(double gap, std::vector<Place> places) const {
    constexpr std::size_t most_places = 12;
    std::ranges::stable_sort(places, std::greater(), [&](const Place& place) {
      return mean_of(flows_.speeds_of(place.second, &Flow::best));
    });
    places.resize(std::min(places.size(), most_places));
    for (const Place& place : places) {
      while (share_lost(gap) && !is_found(place, gap)) gap *= 1.12;
    }
    return gap;
  }

  [[nodiscard]] bool is_found(const Place& place, double loss) const {
    Assessment scratch;
    MatrixDiagnosis trial{flows_.matrix, model_.diagnosis.options, scratch};
    const Flows faulty = slowed(flows_, place.second, loss);
    FabricModel model(trial, faulty, nullptr);
    blame_all(model);
    return std::ranges::any_of(trial.faults, [&](const Fault& fault) {
      return std::ranges::count(fault.endpoints, flows_.matrix.endpoints[place.first].view()) > 0;
    });
  }

  const FabricModel& model_;
  const Flows& flows_;
};

Sensitivity explain_flows(FabricModel& model) {
  const Flows& flows = model.flows;
  if (!flows.local) note_leaves(model);
  double pair_gap = blame_all(model);
  if (!flows.local) cover_fast_pairs(model);
  if (flows.metric == Metric::latency) return {};
  const bool retests_until_proven = !flows.local && cover_unproven_nics(model);
  double nic_gap = model.nics.smallest_loss_found(retests_until_proven);
  // Two endpoints have only each other to go by.
  if (flows.parts[0].nodes.size() == 2 && !flows.both_ways) pair_gap = HUGE_VAL;
  if (const ClaimCheck check(model); check.is_needed()) {
    nic_gap = check.for_a_nic(nic_gap);
    pair_gap = check.for_a_pair(pair_gap);
  }
  return {share_lost(nic_gap), share_lost(pair_gap)};
}

// Latency goes first: it shows the leaves of a fabric whose bandwidth is even.
std::optional<Sensitivity> examine_flows(MatrixDiagnosis& diagnosis, bool local) {
  std::optional<Layout> by_latency;
  std::optional<Sensitivity> sensitivity;
  std::vector<Tier> tiers;
  for (const Metric metric : {Metric::latency, Metric::bandwidth}) {
    if (metric == Metric::latency && !diagnosis.matrix.has_latencies) continue;
    const Flows flows = flows_of(diagnosis.matrix, metric, local, diagnosis.options.tolerance);
    if (flows.all.empty()) continue;
    FabricModel model(diagnosis, flows, by_latency ? &*by_latency : nullptr);
    const Sensitivity own = explain_flows(model);
    // Tiers that only latency shows are too slight to be sure of, so bandwidth's replace them.
    tiers = tiers_of(model);
    if (metric == Metric::bandwidth) {
      sensitivity = own;
      if (!local) describe_fabric(model);
    } else if (std::ranges::all_of(model.layout.parts, [&](const PartLayout& part) {
                 return part.level(Distance::same_pod) > -flows.limits.distance;
               })) {
      by_latency = Layout{.leaf_of = std::move(model.layout.leaf_of)};
    }
  }
  std::ranges::move(tiers, std::back_inserter(diagnosis.whole.tiers));
  return sensitivity;
}

}  // namespace

Sensitivity examine_speeds(MatrixDiagnosis& diagnosis) {
  const std::optional<Sensitivity> inside_hosts = examine_flows(diagnosis, true);
  return examine_flows(diagnosis, false).value_or(inside_hosts.value_or(Sensitivity{}));
}

}  // namespace commgauge
