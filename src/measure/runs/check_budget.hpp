// How `check` divides its time. It reads no clock, so ranks that pass the same times decide alike.
#pragma once

#include <cstddef>

namespace commgauge {

// Times called `now_s`, `start_s` and `end_s` are readings of one clock.
class CheckBudget {
 public:
  // A verdict is worth more than keeping to a very short budget.
  static constexpr double least_grace_s = 2;
  // What rechecks may take beyond the budget, in all stages together.
  static constexpr double most_grace_s = 20;

  CheckBudget() = default;
  // `total_weight` is that of all stages.
  CheckBudget(double budget_s, double total_weight, double now_s);

  // The time of the next stage: its share of what the earlier ones have left.
  double start_stage(double weight, double now_s);
  // For work that the budget does not cover, such as a soak.
  void extend(double seconds) { deadline_s_ += seconds; }
  // Until the whole budget is spent, the part that is kept back too.
  [[nodiscard]] double most_left_s(double now_s) const;
  // When work that may be far too long has to stop.
  [[nodiscard]] double hard_limit_s(double now_s) const;

  // This share of the time that is left, or else some beyond the budget.
  [[nodiscard]] double recheck_limit_s(double share, double now_s) const;
  void charge_recheck(double start_s, double end_s);

 private:
  [[nodiscard]] double left_s(double now_s) const;

  double deadline_s_ = 0;
  double kept_back_s_ = 0;
  double weight_left_ = 0;
  double grace_left_s_ = most_grace_s;
};

// With so many rounds, every endpoint has two peers or more, and all are joined.
inline constexpr int least_check_rounds = 3;
inline constexpr double longest_brief_slot_s = 0.15;

// The least time in which so many slots of a schedule can be measured.
double least_time_for_slots_s(std::size_t slots);
// As many as have room, but at least `least_check_rounds`.
int rounds_that_fit(double budget_s, std::size_t slots_per_round);
// The nearest length that suits a second look at pairs that have been measured.
double brief_slot_s(double wanted_s);

}  // namespace commgauge
