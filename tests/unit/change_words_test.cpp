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
  EXPECT_EQ(
      describe(describe_change(change)),
      "allreduce on 16 ranks (root 2), 8 B to 4 KiB: 20% slower (17 to 23%, with 95% confidence)");
  change = {.sweep = {Operation::bandwidth},
            .scope = change_scope::PairsOfHost{"h2", Direction::send, 5},
            .min_bytes = mebibyte,
            .max_bytes = mebibyte,
            .time_ratio = 4};
  EXPECT_EQ(describe(describe_change(change)),
            "bandwidth from h2 (5 pairs), 1 MiB: 4.0 times slower, at 25% of its old rate");
}

TEST(ComparisonWords, TheBasisSaysWhatWouldDecide) {
  ComparisonFacts facts{.threshold = 0.5};
  EXPECT_THAT(describe_comparison(facts).basis, HasSubstr("nothing in common"));
  facts.rows = 6;
  facts.launches = {1, 1};
  facts.launches_needed = MoreLaunches{MoreLaunches::Cause::unknown_noise, 5};
  EXPECT_EQ(describe_verdict(facts).conclusion,
            "Some results could not be compared. There are too few launches to tell a small change "
            "from noise.");
  EXPECT_THAT(describe_comparison(facts).basis,
              AllOf(HasSubstr("Compared 6 results, from 1 launch on each side."),
                    HasSubstr("Run the missing tests again"), HasSubstr("--launches 5")));
  facts.launches_needed = MoreLaunches{MoreLaunches::Cause::noisy_launches, 1000};
  EXPECT_THAT(describe_verdict(facts).next_step,
              AllOf(HasSubstr("--threshold"), Not(HasSubstr("1000"))));
}

TEST(ComparisonWords, TheNextStepFollowsThePlaceOfTheSlowdown) {
  const auto step_for = [](const change_scope::Any& scope) {
    return describe_verdict({.verdict = Trend::slower,
                             .changes = {{.scope = scope, .time_ratio = 2}, {.time_ratio = 2}}})
        .next_step;
  };
  EXPECT_THAT(step_for(change_scope::PairsOfHost{"h2"}),
              AllOf(HasSubstr("whether to drain h2"), Not(HasSubstr("commgauge check"))));
  EXPECT_THAT(step_for(change_scope::AcrossGroup{}), HasSubstr("uplinks"));
  EXPECT_THAT(step_for(change_scope::MostPairs{}), HasSubstr("what they share"));
  EXPECT_THAT(step_for(change_scope::OnePair{}), HasSubstr("links --serial"));
  EXPECT_THAT(step_for(change_scope::WholeSweep{}), HasSubstr("commgauge check"));
}

TEST(ComparisonWords, WarningsAndGapsNameTheirSide) {
  EXPECT_EQ(describe_warning(
                comparability::HardwareDiffers{{{SetUpItem::Kind::hosts}, {{"h2"}, 7}, {{}, 7}}}),
            "The two sides ran on different hardware. What changed: hosts (h2 removed).");
  EXPECT_THAT(describe_warning(comparability::MethodsDiffer{{{"backend", "nccl", "mpi"}}}),
              AllOf(HasSubstr("in different ways"), HasSubstr("backend from nccl to mpi")));
  const ComparisonCoverage::SweepGap gap{
      {Operation::bandwidth},
      sweep_gap::LacksSizes{ComparedSide::candidate, {5, {8, kibibyte}}},
      {{"h0", "h1"}}};
  const ComparisonFacts facts{
      .coverage = {{CoverageStatus::untested, gap},
                   {CoverageStatus::absent, ComparisonCoverage::LaunchSetAside{6}}}};
  EXPECT_THAT(
      coverage_in_words(describe_coverage(facts)),
      ElementsAre("bandwidth. The candidate has no result at 5 sizes from 8 B to 1 KiB (h0 to h1).",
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
            "bandwidth from h3: 2.0 times slower than usual. This happened in 6 of 12 runs, first "
            "in a.json and last in b.json. The fault comes and goes, so one good run does not show "
            "that it is repaired. These changed at the same time, probably for the same reason: "
            "allreduce: 30% slower.");
  EXPECT_THAT(next_step_of(event, history),
              AllOf(HasSubstr("switch port of h3"), HasSubstr("diagnose on b.json")));
}

TEST(HistoryWords, EachInconclusiveAnswerSaysWhatToDo) {
  for (const HistoryBasis basis :
       {HistoryBasis::latest_run_bad, HistoryBasis::could_be_noise, HistoryBasis::too_few_runs,
        HistoryBasis::not_all_followed, HistoryBasis::faulty_host_absent})
    EXPECT_THAT(describe_verdict(History{.basis = basis}).next_step, Not(IsEmpty()));
}

TEST(HistoryWords, EachSubjectHasAName) {
  const history_subject::Matrix local{
      Operation::latency, {}, true, {{BackendKind::mpi, MemoryKind::host}}};
  EXPECT_EQ(describe_subject(history_subject::AllPairs{local}),
            "latency (mpi, host memory) inside hosts");
  EXPECT_EQ(describe_subject(history_subject::Rail{{}, "2"}), "bandwidth of rail 2");
  EXPECT_EQ(describe_subject(history_subject::Endpoints{{}, {"h3"}, Direction::receive}),
            "bandwidth to h3");
  EXPECT_EQ(
      describe_subject(history_subject::FailedOperation{Operation::allreduce, 16, Status::corrupt}),
      "allreduce on 16 ranks delivered corrupt data");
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
            "allreduce, 8 B to 4 KiB: 12% slower than before. This began in b.json. The latest "
            "runs still show it. The set-up changed in b.json: nccl from 2.21 to 2.22.");
  EXPECT_THAT(next_step_of(event, history), HasSubstr("Undo the changes"));
  EXPECT_THAT(
      describe_basis(history),
      ::testing::StartsWith("The latest runs are worse than the earlier ones. Read 2 runs."));
  EXPECT_THAT(coverage_in_words(describe_coverage(history)),
              ElementsAre(HasSubstr("too noisy to show a change smaller than 140%")));
}

}  // namespace
}  // namespace commgauge::testing
