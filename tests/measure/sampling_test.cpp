#include "measure/engine/sampling.hpp"

#include <numeric>
#include <random>

#include "measure/patterns/backend.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

Progress stepping(double step_s) { return {.step_s = step_s, .most_steps = 100'000}; }

Progress with_samples(std::vector<double> samples_us, int passes) {
  return {.samples_us = std::move(samples_us), .passes = passes, .step_s = 1, .overhead_s = 0.5};
}

TEST(Sampling, AVisitHasAsManyBatchesOfTwoMillisecondsAsFit) {
  EXPECT_EQ(plan_visit(stepping(0x1p-20), {}, 1), std::vector<std::size_t>(6, 2097));
  EXPECT_THAT(plan_visit(stepping(0.25), {}, 1), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(plan_visit({.step_s = 0.25, .overhead_s = 0.5}, {}, 1), ElementsAre(1, 1));
  EXPECT_THAT(plan_visit({.step_s = 1e-6, .most_steps = 200}, {}, 1), Each(200));
  EXPECT_THAT(plan_visit(stepping(1e-6), {.soak = true}, 1), ElementsAre(1));
}

TEST(Sampling, AShortVisitHasShorterBatchesAndASpentBudgetStillGivesOne) {
  EXPECT_EQ(plan_visit(stepping(0x1p-20), {}, 0.012), std::vector<std::size_t>(6, 1048));
  EXPECT_THAT(plan_visit(stepping(0x1p-20), {}, -3), ElementsAre(52));
  EXPECT_THAT(plan_visit(stepping(0), {}, 1), Each(100'000));
}

TEST(Sampling, ACountIsMetExactlyInVisitsThatCannotHideAHang) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const Effort effort{.iterations = 1 + random() % (round % 2 == 0 ? 40 : 5000)};
    Progress progress = stepping(std::pow(10, std::uniform_real_distribution(-7.0, 1.0)(random)));
    for (; !reason_to_stop(progress, effort, 3, -1); ++progress.passes) {
      const std::vector<std::size_t> batches = plan_visit(progress, effort, 0);
      ASSERT_THAT(batches.size(), AllOf(::testing::Ge(1), ::testing::Le(most_batches)));
      const auto [fewest, most] = std::ranges::minmax(batches);
      ASSERT_GE(fewest, std::max<std::size_t>(most - 1, 1));
      const std::size_t steps = std::reduce(batches.begin(), batches.end());
      EXPECT_LE(static_cast<double>(steps - std::min(steps, most_batches)) * progress.step_s, 2);
      progress.iterations += steps;
    }
    EXPECT_EQ(progress.iterations, effort.iterations);
    EXPECT_EQ(reason_to_stop(progress, effort, 3), StopReason::count);
    EXPECT_GE(progress.passes, effort.iterations > 12 ? 3 : 1);
  }
}

TEST(Sampling, ConvergingTakesSixBatchesWithinTwoPercentAndEnoughPasses) {
  const std::vector<double> tight{98.1, 99, 100, 100, 101, 101.9};
  EXPECT_EQ(reason_to_stop(with_samples(tight, 3), {}, 3), StopReason::converged);
  EXPECT_EQ(reason_to_stop(with_samples(tight, 2), {}, 3), std::nullopt);
  EXPECT_EQ(reason_to_stop(with_samples(tight, 3), {.soak = true}, 3), std::nullopt);
  EXPECT_EQ(reason_to_stop(with_samples(tight, 3), {.iterations = 1}, 3), std::nullopt);
  EXPECT_EQ(reason_to_stop(with_samples({100, 100, 100, 100, 100}, 3), {}, 3), std::nullopt);
  EXPECT_EQ(reason_to_stop(with_samples({99, 99, 100, 100, 101, 102.1}, 3), {}, 3), std::nullopt);
  EXPECT_EQ(reason_to_stop(with_samples({}, 3), {}, 3), std::nullopt);
}

TEST(Sampling, OnePassInARowIsEnoughOnlyIfItOutlastsTheScheduler) {
  EXPECT_EQ(least_passes_in_a_row({.iterations = 12'000, .step_s = 1e-6}), 2);
  EXPECT_EQ(least_passes_in_a_row({.iterations = 6, .step_s = 0.016}), 2);
  EXPECT_EQ(least_passes_in_a_row({.iterations = 6, .step_s = 0.021}), 1);
}

TEST(Sampling, ASteadyingVisitBringsTheBatchesToNineAndNoFurther) {
  for (const std::size_t batches : {1U, 6U, 8U}) {
    Progress progress = with_samples(std::vector(batches, 1.0), 1);
    progress.iterations = batches;
    EXPECT_THAT(plan_visit(progress, {}, progress.steadying_s()),
                ::testing::SizeIs(std::min(9 - batches, most_batches)));
  }
  EXPECT_EQ(with_samples(std::vector(9, 1.0), 2).steadying_s(), 0);
  EXPECT_TRUE(is_precise(summarize({50, 99, 100, 100, 100, 100, 100, 101, 200}), 0.02));
  EXPECT_FALSE(is_precise(summarize({50, 100, 100, 100, 100, 100, 100, 200}), 0.02));
}

TEST(Sampling, TheBudgetEndsItOnceNoVisitFitsAndCorruptionAtOnce) {
  EXPECT_EQ(reason_to_stop(with_samples({1}, 1), {}, 3, 1.6), std::nullopt);
  EXPECT_EQ(reason_to_stop(with_samples({1}, 1), {}, 3, 1.4), StopReason::budget);
  EXPECT_EQ(reason_to_stop(with_samples(std::vector(6, 1.0), 3), {}, 3, 0), StopReason::converged);
  EXPECT_EQ(reason_to_stop({.iterations = 9, .corrupt = true}, {.iterations = 9}, 1),
            StopReason::unfinished);
}

// Stopping at the first good moment could favour lucky samples, and a tail could drag the time up.
TEST(Sampling, AConvergedTimeIsWithinTwoPercentOfTheTruth) {
  std::mt19937 random(2);
  std::lognormal_distribution noise(0.0, 0.03);
  constexpr int runs = 200;
  int near = 0;
  for (int run = 0; run < runs; ++run) {
    Progress progress = stepping(1e-5);
    for (; !reason_to_stop(progress, {}, 3); ++progress.passes) {
      for (std::size_t batch = plan_visit(progress, {}, 1).size(); batch > 0; --batch) {
        progress.samples_us.push_back(10 * noise(random) * (random() % 30 == 0 ? 20 : 1));
      }
    }
    Record record;
    set_times(record, summarize(progress.samples_us));
    EXPECT_EQ(record.method->noisy, false);
    near += std::abs(record.time_us.value() - 10) < 0.2 ? 1 : 0;
  }
  EXPECT_GE(near, 0.95 * runs);
}

TEST(Sampling, ARecordGetsTheMedianAndSaysWhetherItIsNoisy) {
  Record record;
  set_times(record, summarize({3, 1.2345678, 2, 4, 5, 900}));
  EXPECT_EQ(record.time_us, 3.5);
  EXPECT_EQ(record.details->time_low_us, 1.23457);
  EXPECT_EQ(record.details->time_high_us, 900);
  EXPECT_EQ(record.method->noisy, true);

  // The median is sure, but the batches fall into several modes.
  std::vector<double> modes(40, 10);
  modes.insert(modes.end(), 30, 5);
  modes.insert(modes.end(), 30, 20);
  set_times(record, summarize(modes));
  EXPECT_EQ(record.details->time_low_us, record.details->time_high_us);
  EXPECT_EQ(record.method->noisy, true);
}

}  // namespace
}  // namespace commgauge::testing
