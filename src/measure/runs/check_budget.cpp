#include "measure/runs/check_budget.hpp"

#include <algorithm>

namespace commgauge {
namespace {

// The rest is kept back, since a stage can only stop between two measurements.
constexpr double planned_share = 0.9;
// A slot shorter than this has no room for six batches of each kind.
constexpr double shortest_slot_s = 0.04;

}  // namespace

CheckBudget::CheckBudget(double budget_s, double total_weight, double now_s)
    : deadline_s_(now_s + planned_share * budget_s),
      kept_back_s_((1 - planned_share) * budget_s),
      weight_left_(total_weight) {}

double CheckBudget::left_s(double now_s) const { return std::max(deadline_s_ - now_s, 0.0); }

double CheckBudget::start_stage(double weight, double now_s) {
  const double stage_s = left_s(now_s) * weight / weight_left_;
  weight_left_ -= weight;
  return stage_s;
}

double CheckBudget::most_left_s(double now_s) const {
  return std::max(deadline_s_ + kept_back_s_ - now_s, 0.0);
}

double CheckBudget::hard_limit_s(double now_s) const {
  return std::max(left_s(now_s), least_grace_s);
}

double CheckBudget::recheck_limit_s(double share, double now_s) const {
  return std::max(share * left_s(now_s), std::clamp(grace_left_s_, 0.0, 2 * least_grace_s));
}

void CheckBudget::charge_recheck(double start_s, double end_s) {
  grace_left_s_ -= std::max(end_s - std::max(deadline_s_, start_s), 0.0);
}

double least_time_for_slots_s(std::size_t slots) {
  return shortest_slot_s * static_cast<double>(slots);
}

int rounds_that_fit(double budget_s, std::size_t slots_per_round) {
  const double slots = budget_s / shortest_slot_s;
  return std::max(static_cast<int>(slots / static_cast<double>(slots_per_round)),
                  least_check_rounds);
}

double brief_slot_s(double wanted_s) {
  return std::clamp(wanted_s, shortest_slot_s, longest_brief_slot_s);
}

}  // namespace commgauge
