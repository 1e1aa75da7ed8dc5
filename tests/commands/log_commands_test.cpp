// The commands on other tools' logs.
#include <set>

#include "support/logs.hpp"
#include "support/real_data.hpp"

namespace commgauge::testing {
namespace {

using LogCommands = ShellTest;

std::string osu_bandwidth(double MBps) {
  return fmt::format("# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)\n1048576  {:.2f}\n",
                     MBps);
}

TEST_F(LogCommands, AFolderOfPairLogsIsAMatrix) {
  for (int i = 0; i < 36; ++i) {
    if (i / 6 >= i % 6) continue;
    folder.write(fmt::format("logs/bw_cn{}_cn{}.out", i / 6, i % 6), osu_bandwidth(12000.0 + i));
  }
  folder.write("logs/README", "Run on Tuesday.\n");
  const Outcome healthy = shell("$commgauge diagnose logs");
  ASSERT_EXIT_CODE(healthy, 0);
  EXPECT_THAT(healthy.err, HasSubstr("skipped 1 file"));

  folder.write("logs/bw_cn1_cn4.out", "");
  const Outcome dead = shell("$commgauge diagnose logs");
  ASSERT_EXIT_CODE(dead, 1);
  EXPECT_THAT(dead.out, HasSubstr("cn1 and cn4"));
}

TEST_F(LogCommands, CompareGivesEachExitCode) {
  const auto write = [&](const std::string& name, int launches, double MBps) {
    for (int i = 0; i < launches; ++i)
      folder.write(fmt::format("{}/{}", name, i), osu_bandwidth(MBps + 10 * i));
  };
  write("old", 4, 12000);
  write("new", 4, 10000);
  const Outcome slower = shell("$commgauge compare old new --format json");
  ASSERT_EXIT_CODE(slower, 1);
  EXPECT_THAT(slower.out,
              AllOf(HasSubstr(R"("verdict": "slower")"), HasSubstr(R"("time_ratio": 1.19)"),
                    HasSubstr(R"("min_bytes": 1048576)")));
  ASSERT_EXIT_CODE(shell("$commgauge compare new old"), 0);
  ASSERT_EXIT_CODE(shell("$commgauge compare old new --threshold 25%"), 0);
  ASSERT_EXIT_CODE(shell("$commgauge compare old old --format csv"), 0);
  ASSERT_EXIT_CODE(shell("$commgauge compare old/0 - <new/0"), 3);
  ASSERT_EXIT_CODE(shell("$commgauge compare old $source/tests/samples/logs/imb.log"), 3);
  ASSERT_EXIT_CODE(shell("$commgauge compare old new --threshold much"), 2);
  ASSERT_EXIT_CODE(shell("$commgauge compare old new --format osu"), 2);
}

TEST_F(LogCommands, ALogThatJustStopsIsNeitherAPassNorTheSame) {
  const auto log = [](bool hangs) {
    return std::string(
               "# OSU MPI Bandwidth Test v5.6\n# Size      Bandwidth (MB/s)\n8192 3000.00\n") +
           (hangs ? "" : "1048576 12000.00\n");
  };
  for (int a = 1; a <= 5; ++a) {
    for (int b = a + 1; b <= 5; ++b)
      folder.write(fmt::format("pairs/bw_cn{}_cn{}.log", a, b), log(b == 3));
    folder.write(fmt::format("old/{}", a), log(false));
    folder.write(fmt::format("new/{}", a), log(true));
  }
  const Outcome verdict = shell("$commgauge diagnose pairs");
  ASSERT_EXIT_CODE(verdict, 3);
  EXPECT_THAT(verdict.out, HasSubstr("stop before the size 1M"));
  ASSERT_EXIT_CODE(shell("$commgauge compare old new"), 3);
}

TEST_F(LogCommands, APointBesideDecimalCommasIsNotGuessed) {
  folder.write("t.csv", "op;ranks;bytes;time_us\nallreduce;8;1.024;1.234\nallreduce;8;2048;12,5\n");
  const Outcome run = shell("$commgauge show t.csv");
  ASSERT_EXIT_CODE(run, 2);
  EXPECT_THAT(run.err, HasSubstr("line 3: time_us: the point in '1.234'"));
}

TEST_F(RealData, PairSweepsGetTheirVerdicts) {
  ASSERT_EXIT_CODE(
      shell(with_data(
          "mkdir a b; tar -xf $data/pairs/*10node*.gz -C a; tar -xf $data/pairs/*17node*.gz -C b\n"
          "$commgauge diagnose a")),
      0);
  const Outcome faulty = shell("$commgauge diagnose b");
  ASSERT_EXIT_CODE(faulty, 1);
  EXPECT_THAT(faulty.out, AllOf(HasSubstr("FAIL: 1 finding"), HasSubstr("18 of the 136 pairs"),
                                Not(HasSubstr("--exclude"))));
  std::set<std::string> pairs;
  for (const Record& record : saved("b").records) {
    if (record.status == Status::failed) pairs.insert(record.src.str() + record.dst.str());
  }
  EXPECT_EQ(pairs.size(), 18U);
}

TEST_F(RealData, NoSplitOfRepeatedLaunchesRaisesAnAlarm) {
  const Outcome outcome = shell(with_data(R"(
    for split in $(seq 30); do
      rm -rf 0 1 && mkdir 0 1 && bit=0
      for file in $data/logs/osu-repeats/*; do cp $file $((split >> bit++ & 1)); done
      $commgauge compare 0 1
    done)"));
  EXPECT_EQ(count_in(outcome.out, "SAME. ") + count_in(outcome.out, "INCONCLUSIVE. "), 30U);
  EXPECT_THAT(outcome.out, Not(HasSubstr("Changes")));
}

TEST_F(RealData, EveryLogIsRead) {
  const Outcome outcome =
      shell(with_data("$commgauge show $data/logs --op allreduce --ranks 16 --format json"));
  ASSERT_EXIT_CODE(outcome, 0);
  EXPECT_THAT(outcome.err, Not(HasSubstr("file")));
  EXPECT_GT(outcome.results().records.size(), 1500U);
}

}  // namespace
}  // namespace commgauge::testing
