#include "cli/output/progress_text.hpp"
#include "commgauge/formats.hpp"
#include "support/folder.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

std::string line_at(const cli::ProgressEstimate& estimate, double now_s) {
  return cli::progress_line({"measuring links", now_s, estimate.at(now_s), std::nullopt});
}

TEST(ProgressEstimate, ABudgetGivesAnUpperLimitUntilItIsOverrun) {
  cli::ProgressEstimate estimate(0);
  EXPECT_EQ(line_at(estimate, 10), "commgauge: measuring links: 10 s so far\n");
  estimate.set_budget_left(10, 30);
  estimate.set_share(11, 0.9);
  EXPECT_EQ(line_at(estimate, 20), "commgauge: measuring links: 50% done, up to 20 s left\n");
  EXPECT_EQ(line_at(estimate, 85), "commgauge: measuring links: 1 min 25 s so far, over budget\n");
}

TEST(ProgressEstimate, CountsGiveATimeOnlyWhileTheyShowAPace) {
  cli::ProgressEstimate estimate(0);
  estimate.set_share(5, 0);  // the five seconds before the counting began do not set the pace
  estimate.set_share(5.1, 0.1);
  EXPECT_EQ(line_at(estimate, 6), "commgauge: measuring links: 10% done, 6 s so far\n");
  estimate.set_share(15, 0.25);
  EXPECT_EQ(line_at(estimate, 20), "commgauge: measuring links: 25% done, about 25 s left\n");
  EXPECT_EQ(line_at(estimate, 50), "commgauge: measuring links: 25% done, 50 s so far\n");
  estimate.set_share(55, 1);
  EXPECT_THAT(line_at(estimate, 56), HasSubstr("99% done"));
}

TEST(ProgressEstimate, LaunchesTakeAsLongAsThoseBefore) {
  const cli::Outlook third = cli::outlook_of_series({2, 5, 100, 120}, {}, 125);
  EXPECT_EQ(third.share, 0.5);
  EXPECT_EQ(third.left_s, 25);
  const cli::Outlook first = cli::outlook_of_series({0, 4, 100, 100}, {0.5, 6, true}, 104);
  EXPECT_EQ(first.share, 0.125);
  EXPECT_EQ(first.left_s, 36);
  EXPECT_FALSE(cli::outlook_of_series({1, 2, 100, 110}, {}, 130).left_s);
}

TEST(ProgressText, ALogWaitsTenSecondsAndABarHalfOfOne) {
  cli::ProgressSchedule log(false, 100);
  EXPECT_EQ(log.due_s(), 110);
  log.postponed(110);
  EXPECT_EQ(log.due_s(), 110.5);
  log.shown(111);
  EXPECT_EQ(log.due_s(), 121);
  EXPECT_EQ(cli::ProgressSchedule(true, 100).due_s(), 100.5);
}

TEST(ProgressText, ABarFillsAnyWidthAndHoldsNoControlCharacter) {
  const cli::WorkStatus status{"reading n\xc3\xa4\033[2J\n.json", 4, {0.42, 6, false}, {}};
  EXPECT_THAT(cli::progress_bar(status, 80),
              ::testing::StartsWith("[####------] 42%, about 6 s left: reading n??[2J?.json  "));
  EXPECT_EQ(cli::progress_bar(status, 30), "42%, about 6 s left: readin...");
  for (std::size_t width = 1; width < 130; ++width)
    EXPECT_EQ(cli::progress_bar(status, width).size(), width);
}

TEST(ProgressText, AHoldupReplacesTheEstimate) {
  const cli::WorkStatus status{"measuring", 30, {0.5, 9}, {{"waiting for rank 3", 12, 49}}};
  EXPECT_EQ(cli::progress_line(status),
            "commgauge: stuck for 12 s, waiting for rank 3; the run times out in 49 s\n");
  EXPECT_THAT(cli::progress_bar(status, 80),
              AllOf(HasSubstr("timeout in 49 s: waiting for rank 3"), Not(HasSubstr("%"))));
}

TEST(ProgressText, AnOperationIsNamedOnce) {
  EXPECT_EQ(cli::stage_with_detail("measuring gather", "gather (8 B)"), "measuring gather (8 B)");
  EXPECT_EQ(cli::stage_with_detail("measuring links", "round 2"), "measuring links, round 2");
}

TEST(ProgressText, LongTimesAreRounded) {
  EXPECT_EQ(cli::format_duration(59.6), "1 min");
  EXPECT_EQ(cli::format_duration(1510), "25 min");
  EXPECT_EQ(cli::format_duration(11'100), "3 h 5 min");
}

TEST(ProgressOfReading, EachByteOfAFolderCountsOnce) {
  struct Counter final : ReadObserver {
    void begin(const std::vector<std::string>& /*inputs*/) override { ++open; }
    void advance(std::int64_t more) override { bytes += open * more; }
    void end() override { --open; }
    int open = 0;
    std::int64_t bytes = 0;
  } counter;
  std::string table = "op,bytes,ranks,time_us\n";
  while (table.size() < 600'000) table += "allreduce,1024,8,12.5\n";
  Folder folder;
  for (const char* name : {"a.csv", "b.csv"}) folder.write(name, table);
  read_inputs({folder.path()}, {.observer = &counter});
  EXPECT_EQ(counter.bytes, 2 * std::ssize(table));
  EXPECT_EQ(counter.open, 0);
}

}  // namespace
}  // namespace commgauge::testing
