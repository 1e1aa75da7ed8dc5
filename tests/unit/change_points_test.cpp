#include "analysis/history/change_points.hpp"

#include <random>

#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

class ChangePointSearch : public ::testing::Test {
 protected:
  // With 1% noise, and at a threshold of 5%.
  ChangePoints of_ratios(std::size_t usual_runs, const std::vector<double>& then) {
    std::vector<double> figures(usual_runs);
    for (const double ratio : then) figures.push_back(std::log(ratio));
    std::normal_distribution<double> noise(0, 0.01);
    for (double& figure : figures) figure += noise(random);
    return change_points_of(figures, 0.05, {0.001});
  }

  std::mt19937 random{18};
};

TEST_F(ChangePointSearch, TheyKeepTheirErrorRates) {
  std::normal_distribution<double> noise(0, 0.02);
  int alarms = 0;
  int exact = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> figures(40);
    for (double& figure : figures) figure = noise(random);
    alarms += change_points_of(figures, 0.05, {0.01}).moves.empty() ? 0 : 1;
    const std::size_t first = 3 + random() % 34;
    for (double& figure : std::span(figures).subspan(first)) figure += std::log(1.1);
    const std::vector<Move> moves = change_points_of(figures, 0.05, {0.01}).moves;
    exact += moves.size() == 1 && moves[0].at == first && !moves[0].is_drift() ? 1 : 0;
  }
  EXPECT_LE(alarms, 6);
  EXPECT_GE(exact, 279);
}

TEST_F(ChangePointSearch, ADriftFarAboveTheNoiseIsOneDrift) {
  for (const double noise : {0.0, 0.002, 0.005, 0.01}) {
    for (const std::size_t nights : {15U, 30U, 200U}) {
      std::normal_distribution<double> normal;
      std::vector<double> figures;
      for (std::size_t i = 0; i < nights; ++i)
        figures.push_back(0.3 * static_cast<double>(i) / static_cast<double>(nights) +
                          noise * normal(random));
      const std::vector<Move> moves = change_points_of(figures, 0.05, {0.001}).moves;
      ASSERT_EQ(moves.size(), 1U) << noise << ' ' << nights;
      EXPECT_TRUE(moves[0].is_drift());
      EXPECT_NEAR(moves[0].size, 0.28, 0.05);
    }
  }
}

TEST_F(ChangePointSearch, AnyFiguresGiveMovesInOrder) {
  for (int trial = 0; trial < 1500; ++trial) {
    std::vector<double> figures(least_runs + random() % 30);
    const auto levels = 1 + random() % 4;
    double level = 0;
    for (double& figure : figures)
      figure = level = random() % 3 == 0 ? static_cast<double>(random() % levels) : level;
    std::size_t last = 0;
    for (const Move& move : change_points_of(figures, 0.05, {0.01}).moves) {
      ASSERT_TRUE(move.from < move.at && last <= move.at && move.at <= move.until &&
                  move.until < move.to && move.to <= figures.size());
      ASSERT_TRUE(std::isfinite(move.size));
      last = move.at;
    }
  }
}

TEST_F(ChangePointSearch, BadRunsInARowAreAStepHoweverUnlike) {
  std::uniform_real_distribution<double> bad(1.3, 4);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> ratios(2 + random() % 8);
    for (double& ratio : ratios) ratio = bad(random);
    const std::vector<Move> moves = of_ratios(24, ratios).moves;
    ASSERT_FALSE(moves.empty()) << ::testing::PrintToString(ratios);
    EXPECT_LE(moves[0].at, 25U) << ::testing::PrintToString(ratios);
  }
}

TEST_F(ChangePointSearch, EarlierBadNightsLeaveTwoInARowUndecidedButNotAWeek) {
  std::vector<double> ratios{2, 1, 1, 1, 2, 1, 1, 1, 2, 1, 1, 1, 2, 1, 1, 1, 1, 2, 2};
  const ChangePoints two = of_ratios(10, ratios);
  EXPECT_THAT(two.moves, IsEmpty());
  EXPECT_EQ(two.spikes.size(), 6U);
  ratios.insert(ratios.end(), 5, 2);
  EXPECT_THAT(of_ratios(10, ratios).moves, ElementsAre(::testing::Field(&Move::at, 27U)));
}

TEST_F(ChangePointSearch, LaunchesOfTwoKindsAreNoSteps) {
  int alarms = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> ratios(30);
    for (double& ratio : ratios) ratio = random() % 5 < 2 ? 2 : 1;
    alarms += of_ratios(0, ratios).moves.empty() ? 0 : 1;
  }
  EXPECT_LE(alarms, 10);
}

TEST_F(ChangePointSearch, SmallStepsAddUp) {
  std::vector<double> ratios;
  for (const double ratio : {1.04, 1.08, 1.12}) ratios.insert(ratios.end(), 25, ratio);
  const std::vector<Move> moves = of_ratios(25, ratios).moves;
  ASSERT_EQ(moves.size(), 1U);
  EXPECT_NEAR(std::exp(moves[0].size), 1.12, 0.015);
}

TEST_F(ChangePointSearch, AFirstRunThatNoOtherComesNearIsAPossibleStep) {
  EXPECT_EQ(of_ratios(1, std::vector(11, 3.0)).possible_step.value().at, 1U);
  EXPECT_EQ(of_ratios(1, {3, 3, 3, 3, 1, 3, 3, 3, 3}).possible_step, std::nullopt);
}

}  // namespace
}  // namespace commgauge::testing
