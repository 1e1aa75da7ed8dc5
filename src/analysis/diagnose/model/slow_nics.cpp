// Turns the NICs that the fit finds slow into faults, each with what else would look the same.
#include "analysis/diagnose/model/model.hpp"

namespace commgauge {
namespace {

class NicBlame {
 public:
  explicit NicBlame(FabricModel& model) : model_(model), flows_(model.flows), nics_(model.nics) {
    for (Node node = 0; node < flows_.node_count(); ++node) {
      if (nics_[node].is_fault && !model.is_blamed[node] && !is_explained(node))
        slow_.push_back(node);
    }
  }

  void run() {
    Nodes loners;
    for (const Node node : slow_) {
      if (may_be_a_loner(node)) {
        loners.push_back(node);
      } else {
        blame(node, alternative_to(node));
      }
    }
    judge_loners(loners);
    for (Node node = 0; node < flows_.node_count(); ++node) {
      const PortFit& nic = nics_[node];
      if (nic.is_slow() && !nic.is_fault)
        model_.diagnosis.slight_losses.push_back(
            {node, direction_in(nic), -std::expm1(-nic.plainest().loss)});
    }
  }

 private:
  [[nodiscard]] Direction direction_in(const PortFit& nic) const {
    return direction_of(nic.sides[0].is_slow, nic.sides[1].is_slow || !flows_.directed);
  }

  // Its best flows may all pass a slow uplink, or go to NICs that are slow beyond doubt.
  [[nodiscard]] bool is_explained(Node node) const {
    const PortFit& nic = nics_[node];
    std::size_t best = 0;
    std::size_t by_uplinks = 0;
    std::size_t by_peers = 0;
    for (const Side& side : nic.sides) {
      for (const FlowIndex i : side.is_slow ? side.flows : FlowIndices()) {
        const Flow& flow = flows_.all[i];
        if (!side.is_scaled && flow.best < side.ceiling.speed - flows_.level_width()) continue;
        const auto [sender, receiver] = nics_.sides_of(flow);
        const Side& peer = *(sender == &side ? receiver : sender);
        ++best;
        by_uplinks += model_.explained[i] ? 1U : 0U;
        by_peers += peer.is_slow && nics_[flow.peer_of(node)].pays_its_price &&
                            peer.ceiling.speed < flow.best + flows_.level_width()
                        ? 1U
                        : 0U;
      }
    }
    return by_uplinks == best || (by_peers == best && !nic.plainest().met_all) ||
           (!nic.pays_its_price && 2 * by_peers > best && needs_a_neighbour() &&
            !model_.is_slow_inside_its_leaf(node));
  }

  // Whether healthy flows differ, so that a NIC needs a sound neighbour to show the full rate.
  [[nodiscard]] bool needs_a_neighbour() const { return nics_.share_near(0) < 0.75; }

  // A host with no sound neighbour reads what flows between leaves read, and is none the worse.
  [[nodiscard]] bool may_be_a_loner(Node node) const {
    const PortFit& nic = nics_[node];
    if (flows_.by_position || nic.plainest().is_scaled || model_.is_slow_inside_its_leaf(node))
      return false;
    const double ceiling = nic.plainest().ceiling.speed;
    const PartLayout& part = model_.layout_of(node);
    const bool lacks_neighbours = part.source != PartLayout::Source::topology;
    // Many that are all a little slow may each lie a hop further off.
    if (lacks_neighbours && -ceiling < flows_.limits.distance &&
        direction_in(nic) == Direction::both && flows_.metric == Metric::bandwidth &&
        slow_.size() > 2 &&
        2 * slow_.size() > flows_.parts[flows_.part_of[node]].nodes.size() * flows_.parts.size())
      return true;
    if (part.leaves.empty())
      return nics_.share_near(ceiling) > 0.5 && part.level(Distance::unknown) < ceiling / 2;
    const auto is_inside = [&](FlowIndex i) {
      return model_.layout.joins(flows_.all[i]) &&
             flows_.all[i].best > ceiling - flows_.level_width();
    };
    if (part.fastest_across > ceiling / 2 ||
        (part.is_given() && std::ranges::any_of(nic.plainest().flows, is_inside)))
      return false;
    const bool is_usual =
        nics_.share_near(ceiling) > 0.1 || nic.plainest().met_all || !lacks_neighbours;
    const bool has_other_side = std::ranges::any_of(nic.sides, &Side::is_proven);
    return is_usual && std::abs(part.fastest_across - ceiling) < flows_.level_width() &&
           (!has_other_side || slow_.size() >= parameters.fabric.smallest_unknown_leaf);
  }

  void judge_loners(const Nodes& loners) {
    std::vector<std::size_t> far;
    for (const Node node : loners) {
      const Side& side = nics_[node].plainest();
      const bool is_known = model_.layout_of(node).source == PartLayout::Source::topology;
      const bool is_near = flows_.local || side.loss < flows_.limits.distance;
      const PartLayout& part = model_.layout_of(node);
      const double across =
          part.level(part.leaves.empty() ? Distance::unknown : Distance::same_pod);
      const bool is_slower =
          side.ceiling.speed < across - parameters.slight_loss.log() && nics_[node].pays_its_price;
      if (!is_near && (is_slower || (!is_known && side.met_all))) far.push_back(node);
    }
    if (4 * far.size() > flows_.node_count() && loners.size() == slow_.size()) {
      return model_.diagnosis.cover(
          false, CoverageStatus::untested,
          reason::AmbiguousShape{.kind = reason::AmbiguousShape::Kind::lone_hosts,
                                 .hosts = model_.diagnosis.hosts_of(far)},
          far);
    }
    for (const std::size_t node : far) {
      const bool is_known =
          model_.layout_of(static_cast<Node>(node)).source == PartLayout::Source::topology;
      blame(static_cast<Node>(node),
            is_known ? Alternative(alternative::SharedUplink{}) : alternative::HostAloneOnSwitch{});
    }
  }

  // It is slow by what a hop costs, or has read nothing that flows between leaves do not.
  [[nodiscard]] bool reads_like_a_loner(Node node) const {
    const PortFit& nic = nics_[node];
    const Side& side = nic.plainest();
    if (direction_in(nic) != Direction::both || flows_.metric == Metric::latency) return false;
    if (side.loss < flows_.limits.distance && !flows_.is_rail(flows_.parts[flows_.part_of[node]]))
      return true;
    const FlowIndices& across = model_.layout_of(node).at(Distance::same_pod);
    const double price = -std::log(parameters.chance.port);
    if (across.empty() ||
        (side.has_an_odd_flow && nic.sides[0].gain + nic.sides[1].gain > 3 * price))
      return false;
    const auto faster = std::ranges::count_if(across, [&](FlowIndex i) {
      return flows_.all[i].first > side.ceiling.speed + flows_.level_width();
    });
    const auto own = static_cast<double>(nic.sides[0].flows.size() + nic.sides[1].flows.size());
    return own * static_cast<double>(faster) / static_cast<double>(across.size()) < price;
  }

  // Others that did no better, or often read just the same, may lie behind the same switch.
  [[nodiscard]] bool has_twins(Node node) const {
    const double ceiling = nics_[node].plainest().ceiling.speed;
    const auto is_like = [&](const Side& side) {
      const auto alike = std::ranges::count_if(side.flows, [&](FlowIndex i) {
        return std::abs(flows_.all[i].first - ceiling) < flows_.level_width() / 2;
      });
      return side.ceiling.speed < ceiling + flows_.level_width() ||
             (alike >= 3 && 4 * alike >= std::ssize(side.flows));
    };
    const Nodes& others = flows_.parts[flows_.part_of[node]].nodes;
    return std::ranges::count_if(others, [&](Node other) {
             return !nics_[other].is_fault &&
                    std::ranges::all_of(nics_[other].sides, [&](const Side& side) {
                      return side.flows.empty() || is_like(side);
                    });
           }) >= 2;
  }

  // A NIC is at fault itself if it is slow even where no uplink is in the way.
  [[nodiscard]] std::optional<Alternative> alternative_to(Node node) const {
    const PortFit& nic = nics_[node];
    const auto any_slow_side = [&](auto holds) {
      return std::ranges::any_of(nic.sides,
                                 [&](const Side& side) { return side.is_slow && holds(side); });
    };
    if (!any_slow_side([](const Side& side) { return side.witnesses > 0 || side.is_scaled; }))
      return alternative::SlowPeers{};
    if (flows_.parts[flows_.part_of[node]].nodes.size() == 3 &&
        direction_in(nic) == Direction::both && !flows_.by_position)
      return alternative::FastOtherPair{};
    const bool met_all = any_slow_side([](const Side& side) { return side.met_all; });
    if (!nic.pays_its_price && !met_all) return alternative::SharedUplink{};
    if (flows_.local || model_.is_slow_inside_its_leaf(node)) return std::nullopt;
    if (!nic.pays_its_price && needs_a_neighbour() &&
        slow_.size() >= parameters.fabric.smallest_unknown_leaf)
      return alternative::SlowPeers{};
    const bool knows_leaf = model_.layout_of(node).source == PartLayout::Source::topology;
    if (knows_leaf && model_.layout.members[model_.layout.leaf_of[node]].size() == 1)
      return alternative::SharedUplink{};
    if (met_all)
      return !knows_leaf && reads_like_a_loner(node)
                 ? std::optional<Alternative>(alternative::HostAloneOnSwitch{})
                 : std::nullopt;
    // With static routes, one cable between switches carries all that a host receives.
    if (direction_in(nic) != Direction::both) return alternative::SharedUplink{};
    if (has_twins(node)) return alternative::SharedUplink{};
    const bool ran_alone = any_slow_side([&](const Side& side) {
      return std::ranges::count(side.flows, OtherTraffic::none,
                                [&](FlowIndex i) { return flows_.all[i].company; }) > 1;
    });
    // A cap that most flows between leaves do not reach may be the luck of its company.
    const double ceiling = nic.plainest().ceiling.speed;
    if (!ran_alone && (nics_.share_near(ceiling) > 0.02 || nics_.share_above(ceiling) < 0.3))
      return alternative::Congestion{};
    return std::nullopt;
  }

  // A pair with a sound neighbour tells a NIC from an uplink, so that is asked for first.
  void retest_with_a_neighbour(Node node) const {
    const std::uint32_t leaf = model_.layout.leaf_of[node];
    if (leaf == FabricLayout::none) return;
    for (const Node other : model_.layout.members[leaf]) {
      if (other == node || nics_[other].is_slow()) continue;
      const auto [src, dst] =
          nics_[node].sides[0].is_slow ? std::pair(node, other) : std::pair(other, node);
      const Link* const link = flows_.matrix.find(src, dst);
      if (link == nullptr || (link->records.size() == 1 && link->records[0]->phase))
        model_.retest(src, dst, 0);
      return;
    }
  }

  [[nodiscard]] bool recovers_at_times(const FlowIndices& evidence, const Side& side) const {
    std::size_t repeats = 0;
    std::size_t good = 0;
    for (const FlowIndex i : evidence) {
      const Flow& flow = flows_.all[i];
      for (const float speed : flows_.repeats_of(flow)) {
        ++repeats;
        good += speed > flow.first + std::max(0.75 * side.loss, flows_.limits.pair) ? 1U : 0U;
      }
    }
    return 5 * good >= repeats;
  }

  void blame(Node node, std::optional<Alternative> other) {
    const PortFit& nic = nics_[node];
    const Side& worst = nic.plainest();
    FlowIndices evidence;
    bool is_confirmed = true;
    for (const Side& side : nic.sides) {
      if (!side.is_slow) continue;
      FlowIndices own = side.flows;
      std::ranges::stable_sort(own, std::greater(), [&](FlowIndex i) {
        const Flow& flow = flows_.all[i];
        return std::tuple{!nics_[flow.peer_of(node)].is_fault, model_.layout.joins(flow),
                          flow.first > side.ceiling.speed - flows_.level_width()};
      });
      is_confirmed &= model_.confirm(own);
      evidence.insert(evidence.end(), own.begin(), own.end());
    }
    if (other) retest_with_a_neighbour(node);
    Fault& fault = model_.blame(FindingKind::host, {node}, direction_in(nic), evidence,
                                worst.ceiling.speed, worst.ceiling.speed + worst.loss);
    if (recovers_at_times(evidence, worst)) fault.symptom = Symptom::intermittent;
    fault.remeasured = is_confirmed;
    fault.alternative = std::move(other);
    model_.is_blamed[node] = true;
    model_.diagnosis.proofs[node] = model_.is_slow_inside_its_leaf(node)
                                        ? NicProof::with_a_neighbour
                                    : worst.met_all ? NicProof::with_all_peers
                                                    : NicProof::none;
  }

  FabricModel& model_;
  const Flows& flows_;
  const Capacities& nics_;
  Nodes slow_;
};

}  // namespace

void blame_slow_nics(FabricModel& model) { NicBlame(model).run(); }

}  // namespace commgauge
