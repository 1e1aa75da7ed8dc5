#include "measure/runs/check_budget.hpp"

#include <gtest/gtest.h>

namespace commgauge::testing {
namespace {

// It plans with 90 s, from 10 s to 100 s on the clock.
CheckBudget budget_of_six_parts() { return {100, 6, 10}; }

TEST(CheckBudget, StagesShareWhatTheEarlierOnesLeft) {
  CheckBudget budget = budget_of_six_parts();
  EXPECT_DOUBLE_EQ(budget.start_stage(2, 10), 30);
  EXPECT_DOUBLE_EQ(budget.start_stage(1, 20), 20);
  EXPECT_DOUBLE_EQ(budget.start_stage(2, 94), 4);
  EXPECT_DOUBLE_EQ(budget.start_stage(1, 130), 0);
}

TEST(CheckBudget, ASoakTakesNothingFromLaterStages) {
  CheckBudget budget = budget_of_six_parts();
  budget.extend(600);
  EXPECT_DOUBLE_EQ(budget.start_stage(2, 610), 30);
}

TEST(CheckBudget, LeavesTimeForAVerdictWhenItIsSpent) {
  const CheckBudget budget = budget_of_six_parts();
  EXPECT_DOUBLE_EQ(budget.hard_limit_s(40), 60);
  EXPECT_DOUBLE_EQ(budget.hard_limit_s(200), CheckBudget::least_grace_s);
}

TEST(CheckBudget, RechecksOverrunItByNoMoreThanTheGrace) {
  CheckBudget budget = budget_of_six_parts();
  EXPECT_DOUBLE_EQ(budget.recheck_limit_s(0.5, 40), 30);
  budget.charge_recheck(40, 101);
  double now_s = 101;
  for (int stage = 0; stage < 10; ++stage) {
    const double limit_s = budget.recheck_limit_s(1, now_s);
    EXPECT_LE(limit_s, 2 * CheckBudget::least_grace_s);
    budget.charge_recheck(now_s, now_s + limit_s);
    now_s += limit_s;
  }
  EXPECT_DOUBLE_EQ(now_s, 100 + CheckBudget::most_grace_s);
}

TEST(CheckBudget, RoundsAndSlotsStayLongEnoughToJudge) {
  EXPECT_EQ(rounds_that_fit(least_time_for_slots_s(81), 8), 10);
  EXPECT_EQ(rounds_that_fit(0, 8), least_check_rounds);
  EXPECT_DOUBLE_EQ(brief_slot_s(0), least_time_for_slots_s(1));
  EXPECT_DOUBLE_EQ(brief_slot_s(0.1), 0.1);
  EXPECT_DOUBLE_EQ(brief_slot_s(5), longest_brief_slot_s);
}

}  // namespace
}  // namespace commgauge::testing
