#include "analysis/compare/compare.hpp"

#include "support/launches.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

class Compare : public ::testing::Test {
 protected:
  static ComparisonFacts facts(const Results& baseline, const Results& candidate,
                               double threshold = 0.05) {
    return comparison_facts(baseline, candidate, threshold);
  }
  Results make(const LaunchPlan& plan) { return launches_of(plan, random_); }
  ComparisonFacts run(const LaunchPlan& plan) {
    LaunchPlan before = plan;
    before.ratio = 1;
    const Results baseline = make(before);
    return facts(baseline, make(plan));
  }

  // What `links` gives on six hosts. A slow link gets shorter messages.
  Results links(int launches, double (*slowness)(int src, int dst)) {
    Results results{std::vector(static_cast<std::size_t>(launches), Provenance{RunState::complete}),
                    {}};
    std::normal_distribution<double> noise(1, 0.01);
    for (int i = 0; i < launches * 36; ++i) {
      const int src = i / 6 % 6;
      const int dst = i % 6;
      const Bytes bytes = slowness(src, dst) > 1 ? mebibyte / 4 : mebibyte;
      if (src == dst) continue;
      results.records.push_back(
          {.op = Operation::bandwidth,
           .ranks = 2,
           .src = fmt::format("h{}", src),
           .dst = fmt::format("h{}", dst),
           .bytes = bytes,
           .time_us = static_cast<double>(bytes) / 1e4 * slowness(src, dst) * noise(random_),
           .run = i / 36,
           .method = RecordMethod{.concurrent = 3}});
    }
    return results;
  }

 private:
  std::mt19937 random_{6};
};

TEST_F(Compare, NoticesOneRunOnBothSides) {
  const Results run = make({.launches = 1});
  EXPECT_TRUE(facts(run, run).is_one_run());
  EXPECT_FALSE(facts(run, run).launches_needed);
  EXPECT_FALSE(facts(run, make({.launches = 1})).is_one_run());
}

// As when tonight's file is compared with the folder that it lies in.
TEST_F(Compare, ALaunchOnBothSidesCountsOnlyForTheSideThatHasNoOther) {
  Results week = make({7, 0.01});
  const Results tonight = make({1, 0.01, 0.005, 1.2});
  append(week, Results(tonight));
  const ComparisonFacts result = facts(week, tonight);
  EXPECT_EQ(result.verdict, Trend::slower);
  EXPECT_THAT(result.launches, ElementsAre(7, 1));
  EXPECT_EQ(std::get<comparability::SharedLaunches>(result.warnings.at(0)).launches, 1U);
  EXPECT_THAT(facts(tonight, week).launches, ElementsAre(1, 7));
}

TEST_F(Compare, TheMainFigureOfLinksIsTheMedianPairsRate) {
  const Results baseline = links(1, [](int, int) { return 1.0; });
  const ComparisonFacts result =
      facts(baseline, links(1, [](int src, int) { return src == 0 ? 1 : 2.0; }));
  ASSERT_EQ(result.figures.size(), 1U);
  EXPECT_EQ(result.figures[0].pairs, 30U);
  EXPECT_NEAR(result.figures[0].busbw_GBps.value()[0], 10, 0.2);
  EXPECT_NEAR(result.figures[0].busbw_GBps.value()[1], 5, 0.1);
}

TEST_F(Compare, ReportsARangeWithItsInterval) {
  const ComparisonFacts result = run({.ratio = 1.2});
  EXPECT_EQ(result.verdict, Trend::slower);
  ASSERT_EQ(result.changes.size(), 1U);
  EXPECT_NEAR(result.changes[0].time_ratio, 1.2, 0.06);
  const SweepChange& change = result.changes[0];
  EXPECT_EQ(change.sweep, SweepKey{Operation::allreduce});
  EXPECT_EQ(std::pair(change.min_bytes, change.max_bytes), std::pair(Bytes{8}, 4 * kibibyte));
  EXPECT_LT(change.interval.value().low, change.time_ratio);
  EXPECT_GT(change.interval.value().high, change.time_ratio);
  EXPECT_EQ(run({.ratio = 0.7}).verdict, Trend::faster);
}

TEST_F(Compare, KeepsItsErrorRatesWhetherNoiseIsSharedOrNot) {
  for (const auto& [shared, own] : {std::pair{0.03, 0.005}, {0.0, 0.03}}) {
    int alarms = 0;
    int caught = 0;
    int same = 0;
    for (int trial = 0; trial < 60; ++trial) {
      const ComparisonFacts quiet = run({.launch_noise = shared, .row_noise = own});
      alarms += quiet.changes.empty() ? 0 : 1;
      same += quiet.verdict == Trend::same ? 1 : 0;
      caught +=
          run({.launch_noise = shared, .row_noise = own, .ratio = 1.2}).verdict == Trend::slower
              ? 1
              : 0;
    }
    EXPECT_LE(alarms, 3);
    EXPECT_GE(same, 54);
    EXPECT_GE(caught, 57);
  }
}

TEST_F(Compare, OneLaunchDecidesOnlyLargeSharedChanges) {
  const ComparisonFacts modest = run({.launches = 1, .ratio = 1.2});
  EXPECT_EQ(modest.verdict, Trend::inconclusive);
  EXPECT_EQ(modest.launches_needed.value().cause, MoreLaunches::Cause::unknown_noise);
  EXPECT_THAT(modest.undecided, Not(IsEmpty()));
  EXPECT_EQ(run({.launches = 1, .launch_noise = 0}).verdict, Trend::inconclusive);
  EXPECT_EQ(run({.launches = 1, .ratio = 2}).verdict, Trend::slower);
  EXPECT_EQ(run({.launches = 1, .ratio = 5, .from = 1024, .to = 1024}).verdict,
            Trend::inconclusive);
}

TEST_F(Compare, OneNightBorrowsTheNoiseOfAWeek) {
  for (int trial = 0; trial < 20; ++trial) {
    const Results week = make({7, 0.01});
    EXPECT_EQ(facts(week, make({1, 0.01, 0.005, 1.15})).verdict, Trend::slower);
    EXPECT_EQ(facts(week, make({1, 0.01})).verdict, Trend::same);
  }
  const auto healthy = [](int, int) { return 1.0; };
  const ComparisonFacts host =
      facts(links(7, healthy), links(1, [](int src, int) { return src == 2 ? 1.15 : 1.0; }));
  ASSERT_EQ(host.changes.size(), 1U);
  EXPECT_THAT(host.changes[0].hosts, ElementsAre("h2"));
  EXPECT_EQ(facts(make({}), make({}), 0.5).threshold, 0.5);
}

TEST_F(Compare, OneBadNightInTheBaselineHidesNothing) {
  Results week = make({6, 0.01});
  append(week, make({.launches = 1, .ratio = 3, .to = gibibyte}));
  const ComparisonFacts slower = facts(week, make({1, 0.01, 0.005, 1.15}));
  EXPECT_EQ(slower.verdict, Trend::slower);
  EXPECT_EQ(std::get<ComparisonCoverage::LaunchSetAside>(slower.coverage.back().fact).launch, 6);
}

TEST_F(Compare, InsideOneHostAFewLaunchesShowOnlyWhatPlacementCannot) {
  const auto local = [&](int launches, double ratio) {
    Results results = make({launches, 0.005, 0.005, ratio});
    for (Record& record : results.records) record.nodes = 1;
    return results;
  };
  for (const int launches : {1, 2}) {
    EXPECT_EQ(facts(local(launches, 1), local(launches, 3)).verdict, Trend::inconclusive);
    EXPECT_EQ(facts(local(launches, 1), local(launches, 4)).verdict, Trend::slower);
  }
  EXPECT_EQ(facts(local(3, 1), local(3, 1.2)).verdict, Trend::slower);
  EXPECT_EQ(facts(local(7, 1), local(1, 1.2)).verdict, Trend::slower);
  EXPECT_EQ(
      facts(links(1, [](int, int) { return 1.0; }), links(1, [](int, int) { return 2.0; })).verdict,
      Trend::slower);
}

TEST_F(Compare, NoisyLaunchesAreNotCalledTheSame) {
  const ComparisonFacts result = run({.launch_noise = 0.3});
  EXPECT_EQ(result.verdict, Trend::inconclusive);
  EXPECT_EQ(result.launches_needed.value().cause, MoreLaunches::Cause::noisy_launches);
  EXPECT_GT(result.launches_needed.value().on_each_side, 20);
}

TEST_F(Compare, ChangesBelowTheThresholdDoNotCount) {
  const Results baseline = make({.launch_noise = 0.002});
  const Results candidate = make({.launch_noise = 0.002, .ratio = 1.03});
  EXPECT_EQ(facts(baseline, candidate).verdict, Trend::same);
  EXPECT_EQ(facts(baseline, candidate, 0.02).verdict, Trend::slower);
}

TEST_F(Compare, ACandidateThatBreaksNeverPasses) {
  const Results baseline = make({});
  for (const Status status : {Status::failed, Status::timeout, Status::corrupt}) {
    Results candidate = baseline;
    candidate.records.back().status = status;
    candidate.records.back().time_us.reset();
    EXPECT_EQ(facts(baseline, candidate).verdict, Trend::slower);
    EXPECT_EQ(facts(candidate, candidate).verdict,
              status == Status::corrupt ? Trend::slower : Trend::inconclusive);
  }
  Results killed = baseline;
  killed.provenance.back().state = RunState::running;
  EXPECT_EQ(facts(baseline, killed).verdict, Trend::inconclusive);
  const std::string log = sample_log("nccl-tests.log");
  EXPECT_EQ(
      facts(read_log(log), read_log(log.substr(0, log.find("     1048576  ")))).failures.size(),
      1U);
}

TEST_F(Compare, MatchesAcrossToolsAndSaysWhatDiffers) {
  const std::string log = sample_log("nccl-tests.log");
  const Results osu = read_log(
      "# OSU MPI Allgather Latency Test\n# Size Avg Latency(us)\n"
      "262140 150.00\n524288 240.00\n1048576 375.00\n",
      {.ranks = 4});
  const ComparisonFacts mixed = facts(read_log(log), osu);
  ASSERT_EQ(mixed.changes.size(), 1U);
  EXPECT_NEAR(mixed.changes[0].time_ratio, 3, 1e-9);
  EXPECT_TRUE(std::get<comparability::MethodsDiffer>(mixed.warnings.at(0))
                  .traits.contains({"backend", "nccl", "mpi"}));

  const ComparisonFacts moved =
      facts(read_log(log), read_log(replaced(replaced(log, "gpu02", "gpu07"), "=22807", "=22902")));
  EXPECT_EQ(moved.rows, 6U);
  ASSERT_EQ(moved.warnings.size(), 1U);
  EXPECT_EQ(std::get<comparability::HardwareDiffers>(moved.warnings[0]).difference.item.kind,
            SetUpItem::Kind::hosts);
  EXPECT_THAT(moved.differences.back().after.kept, ElementsAre("2.29.2"));
  const ComparisonFacts unlike = facts(osu, make({}));
  EXPECT_EQ(unlike.rows, 0U);
  EXPECT_EQ(unlike.verdict, Trend::inconclusive);
}

TEST_F(Compare, LinksThatShareAHostAreOneChange) {
  const auto healthy = [](int, int) { return 1.0; };
  for (const int launches : {1, 4}) {
    const Results baseline = links(launches, healthy);
    const ComparisonFacts host =
        facts(baseline, links(launches, [](int src, int) { return src == 2 ? 4.0 : 1.0; }));
    ASSERT_EQ(host.changes.size(), 1U);
    const auto& scope = std::get<change_scope::PairsOfHost>(host.changes[0].scope);
    EXPECT_EQ(std::tie(scope.host, scope.direction, scope.pairs),
              std::tuple("h2", Direction::send, 5U));
    EXPECT_EQ(host.changes[0].min_bytes, mebibyte);
    EXPECT_NEAR(host.changes[0].time_ratio, 4, 0.05);
    const ComparisonFacts pair =
        facts(baseline, links(launches, [](int a, int b) { return a == 1 && b == 4 ? 2.0 : 1.0; }));
    ASSERT_EQ(pair.changes.size(), 1U);
    EXPECT_THAT(pair.changes[0].hosts, ElementsAre("h1", "h4"));
    EXPECT_EQ(facts(baseline, links(launches, healthy)).verdict,
              launches == 1 ? Trend::inconclusive : Trend::same);
  }
}

}  // namespace
}  // namespace commgauge::testing
