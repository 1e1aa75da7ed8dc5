// The smallest faults that the fit would have found.
#include "analysis/diagnose/model/model.hpp"

namespace commgauge {
namespace {

std::optional<double> share_lost(double gap) {
  constexpr double most = 0.95;
  const double share = std::floor(-100 * std::expm1(-gap) + 1) / 100;
  return share <= most ? std::optional(share) : std::nullopt;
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
    explain_flows(model);
    return std::ranges::any_of(trial.faults, [&](const Fault& fault) {
      return std::ranges::count(fault.endpoints, flows_.matrix.endpoints[place.first].view()) > 0;
    });
  }

  const FabricModel& model_;
  const Flows& flows_;
};

}  // namespace

Sensitivity sensitivity_of(const FabricModel& model, double pair_gap, bool retests_until_proven) {
  const Flows& flows = model.flows;
  double nic_gap = model.nics.smallest_loss_found(retests_until_proven);
  // Two endpoints have only each other to go by.
  if (flows.parts[0].nodes.size() == 2 && !flows.both_ways) pair_gap = HUGE_VAL;
  if (const ClaimCheck check(model); check.is_needed()) {
    nic_gap = check.for_a_nic(nic_gap);
    pair_gap = check.for_a_pair(pair_gap);
  }
  return {share_lost(nic_gap), share_lost(pair_gap)};
}

}  // namespace commgauge
