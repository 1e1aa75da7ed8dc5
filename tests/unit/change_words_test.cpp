// The wording of compare and history, from facts that are written out here.
#include "support/matchers.hpp"
#include "words/comparison/comparison_words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge::testing {
namespace {

std::vector<std::string> coverage_in_words(const std::vector<Coverage>& coverage) {
  std::vector<std::string> lines(coverage.size());
  std::ranges::transform(coverage, lines.begin(),
                         [](const Coverage& entry) { return entry.subject + ". " + entry.reason; });
  return lines;
}

TEST(ComparisonWords, AChangeGivesItsSweepSizesAndAmount) {
  SweepChange change{.sweep = {.op = Operation::allreduce, .ranks = 16, .traits = {{"root", "2"}}},
                     .min_bytes = 8,
                     .max_bytes = 4 * kibibyte,
                     .time_ratio = 1.2,
                     .interval = Interval{1.17, 1.23}};
  EXPECT_EQ(describe(describe_change(change)),
            "allreduce on 16 ranks (root 2), 8 B to 4 KiB: 20% slower (17 to 23%)");
  change = {.sweep = {Operation::bandwidth},
            .scope = change_scope::PairsOfHost{"h2", Direction::send, 5},
            .min_bytes = mebibyte,
            .max_bytes = mebibyte,
            .time_ratio = 4};
  EXPECT_EQ(describe(describe_change(change)),
            "bandwidth from h2 (5 pairs), 1 MiB: 4.0 times slower, at 25% of the rate");
}

TEST(ComparisonWords, TheBasisSaysWhatWouldDecide) {
  ComparisonFacts facts{.threshold = 0.5};
  EXPECT_THAT(describe_comparison(facts).basis, HasSubstr("nothing in common"));
  facts.rows = 6;
  facts.launches = {1, 1};
  facts.launches_needed = MoreLaunches{MoreLaunches::Cause::unknown_noise, 5};
  EXPECT_EQ(describe_comparison(facts).basis,
            "6 rows, from 1 and 1 launches, at a threshold of 50%. Not everything could be "
            "compared. One launch cannot show how much launches differ. About 5 launches a side "
            "would decide; --launches collects them.");
}

TEST(ComparisonWords, WarningsAndGapsNameTheirSide) {
  EXPECT_EQ(describe_warning(
                comparability::HardwareDiffers{{{SetUpItem::Kind::hosts}, {{"h2"}, 7}, {{}, 7}}}),
            "The hardware differs (hosts: h2, the 7 that both have against the 7 that both have).");
  EXPECT_THAT(describe_warning(comparability::MethodsDiffer{{{"backend", "nccl", "mpi"}}}),
              AllOf(HasSubstr("methods differ"), HasSubstr("backend: nccl against mpi")));
  const ComparisonCoverage::SweepGap gap{
      {Operation::bandwidth},
      sweep_gap::LacksSizes{ComparedSide::candidate, {5, {8, kibibyte}}},
      {{"h0", "h1"}}};
  const ComparisonFacts facts{
      .coverage = {{CoverageStatus::untested, gap},
                   {CoverageStatus::absent, ComparisonCoverage::LaunchSetAside{6}}}};
  EXPECT_THAT(coverage_in_words(describe_coverage(facts)),
              ElementsAre("bandwidth. The candidate lacks 5 sizes from 8 B to 1 KiB: h0 to h1.",
                          HasSubstr("launch 7 of the baseline. ")));
}

TEST(ComparisonWords, AChangeOfHardwareNamesItsPlaceUnlessItIsEverywhere) {
  DeviceDifference difference{DeviceTrait::pcie_link,
                              {DeviceFact::Pcie{16, 32}},
                              {DeviceFact::Pcie{8, 32}},
                              {{"mlx5_3"}},
                              {"h2"}};
  EXPECT_THAT(describe_device_difference(difference),
              ::testing::FieldsAre("PCIe link of mlx5_3 on h2", "x16 at 32 GT/s", "x8 at 32 GT/s"));
  difference.is_everywhere = true;
  EXPECT_EQ(describe_device_difference(difference).what, "PCIe link");
}

TEST(HistoryWords, ARecurringFaultSaysHowOftenAndWhatElseShowedIt) {
  const History history{.runs = {{"a.json"}, {"b.json"}}};
  const Event event{
      .kind = EventKind::recurring,
      .until = 1,
      .subject = history_subject::Endpoints{{}, {"h3"}, Direction::send},
      .time_ratio = 2,
      .is_current = true,
      .bad_runs = 6,
      .judged_runs = 12,
      .effects = {{.subject = history_subject::Sweep{{Operation::allreduce}}, .time_ratio = 1.3}}};
  EXPECT_EQ(describe_in_full(event, history),
            "bandwidth from h3: 2.0 times slower, on and off since a.json: in 6 of 12 runs, last "
            "in b.json. A good run does not show that it is repaired. At the same time: "
            "allreduce: 30% slower.");
}

TEST(HistoryWords, EachSubjectHasAName) {
  const history_subject::Matrix local{
      Operation::latency, {}, true, {{BackendKind::mpi, MemoryKind::host}}};
  EXPECT_EQ(describe_subject(history_subject::AllPairs{local}),
            "latency (mpi, host memory) inside hosts of all pairs");
  EXPECT_EQ(describe_subject(history_subject::Rail{{}, "2"}), "bandwidth of rail 2");
  EXPECT_EQ(describe_subject(history_subject::Endpoints{{}, {"h3"}, Direction::receive}),
            "bandwidth to h3");
  EXPECT_EQ(
      describe_subject(history_subject::FailedOperation{Operation::allreduce, 16, Status::corrupt}),
      "allreduce on 16 ranks: corrupt");
}

TEST(HistoryWords, AnEventSaysWhenItBeganAndWhatElseChanged) {
  const history_subject::Sweep sweep{{Operation::allreduce}, {{8, 4 * kibibyte}}};
  const History history{
      .basis = HistoryBasis::worse,
      .threshold = 0.05,
      .runs = {{"a.json"}, {"b.json"}},
      .coverage = {{CoverageStatus::partial, HistoryCoverage::TooNoisy{sweep, 1.37}}}};
  const Event event{.run = 1,
                    .subject = sweep,
                    .time_ratio = 1.12,
                    .is_current = true,
                    .differences = {{{.name = "nccl"}, {{"2.21"}}, {{"2.22"}}}}};
  EXPECT_EQ(describe_in_full(event, history),
            "allreduce, 8 B to 4 KiB: 12% slower from b.json. Changed in that run: nccl from 2.21 "
            "to 2.22. It still lasts.");
  EXPECT_EQ(describe_basis(history), "2 runs, at a threshold of 5%. The latest runs are worse.");
  EXPECT_THAT(coverage_in_words(describe_coverage(history)),
              ElementsAre(HasSubstr("only a step of 140%")));
}

}  // namespace
}  // namespace commgauge::testing
