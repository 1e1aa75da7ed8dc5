// Text of other programs inside tables, and runs whose ranks never joined.

#include "commgauge/comparison.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

TEST(GluedText, IsNoWrongValue) {
  const std::string log = case_log("nccl-digit-host-after-wrong.log");
  EXPECT_THAT(rows_of(read_log(log)),
              ElementsAre("allreduce 4 1048576 124.9", "allreduce 4 1048576 123.6",
                          "allreduce 4 2097152 229.7", "allreduce 4 2097152 227.4"));
  EXPECT_THAT(rows_of(read_log(replaced(replaced(log, "07be01", "37be01"), "0 OK", "1 FAILED"))),
              Contains("allreduce 4 1048576 corrupt"));
}

// Buffers are flushed anywhere, so a line of another rank can stand between any two characters.
TEST(GluedText, NeverGivesAWrongFigureWhereverItStands) {
  for (const char* name : {"nccl-tests.log", "nccl-tests-old.log"}) {
    const std::string log = sample_log(name);
    const Results clean = read_log(log);
    const std::size_t first = log.find('\n', log.find("(elements)")) + 1;
    for (const char* text :
         {"7be01c44d9aa:41:41 [0] NCCL INFO AllReduce: opCount 0 count 262144\n",
          "gpu02:41:41 [0] NCCL INFO 1 2 3\n", "[1769860800.12] [gpu01:77:0] UCX WARN 4.50 2.00\n",
          "3 more processes have sent this message\n", "2026-01-31 12:00:00 gpu01 kernel\n",
          "NCCL version 2.28.7+cuda12.9\n"}) {
      std::size_t kept = 0;
      const std::size_t end = log.find("# Out of bounds");
      for (std::size_t at = first; at <= end; ++at) {
        const std::string damaged = log.substr(0, at) + text + log.substr(at);
        const Results results =
            read_log(damaged, {.op = clean.records[0].op, .ranks = clean.records[0].ranks});
        for (const Record& record : results.records) {
          const auto is_same = [&](const Record& own) {
            return own.bytes == record.bytes && own.in_place == record.in_place &&
                   std::abs(own.time_us.value_or(0) / record.time_us.value_or(1e9) - 1) < 0.002;
          };
          ASSERT_TRUE(std::ranges::any_of(clean.records, is_same)) << damaged;
        }
        ASSERT_TRUE(results.records.size() == clean.records.size() || !results.unread.empty())
            << damaged;
        kept += results.records.size();
      }
      EXPECT_GT(kept, (end - first) * clean.records.size() * 7 / 10) << text;
    }
  }
}

TEST(GluedText, LeavesOsuAndImbTheirFigures) {
  const std::string osu =
      "mpirun -np 2 osu_latency\n# OSU MPI Latency Test\n# Size Latency (us) Validation\n8  4.10  "
      "Pass7be01:1:1 [0] NCCL INFO x\n";
  EXPECT_THAT(rows_of(read_log(osu)), ElementsAre("latency 2 8 4.1"));
  const std::string imb =
      "# Benchmarking Bcast\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec] "
      "t_avg[usec] defects\n8 10 1.00 3.00 2.00 0.007be01:1:1 [0] NCCL INFO x\n";
  EXPECT_THAT(rows_of(read_log(imb)), ElementsAre("broadcast 4 8 2"));
}

TEST(GluedText, MayHideARowBehindAMessage) {
  const std::string log = sample_log("nccl-tests.log");
  EXPECT_EQ(
      read_log(replaced(log, "     2097152   ", "gpu02:1:1 [0] NCCL INFO Chan     2097152   "))
          .records,
      read_log(log).records);
}

std::string run_on(const std::string& host) {
  return replaced(replaced(replaced(sample_log("nccl-tests.log"), "gpu01", host),
                           "gpu02 device  0 [0000:1b", host + " device  2 [0000:52"),
                  "gpu02 device  1 [0000:43", host + " device  3 [0000:61");
}

TEST(LoneProcesses, AreFlaggedLabelledOrNot) {
  const auto of_four_gpus = [](const char* host) {
    return lines_of(replaced(run_on(host), "nGpus 1", "nGpus 4"));
  };
  const std::vector<std::string> first = of_four_gpus("a1");
  const std::vector<std::string> second = of_four_gpus("a2");
  std::string labelled;
  std::string mixed;
  std::string alone;
  std::string other;
  for (std::size_t i = 0; i < first.size(); ++i) {
    labelled += "0: " + first[i] + "1: " + second[i];
    alone += first[i];
    other += second[i];
  }
  const std::size_t rows = alone.find("     1048576");
  mixed = alone.substr(0, rows) + other.substr(0, rows) + alone.substr(rows) + other.substr(rows);
  const std::string one_rank = case_log("nccl-one-rank-runs-in-turn.log");
  const std::string imb =
      "srun -n 2 IMB-MPI1\n# Benchmarking Bcast\n# #processes = 1\n#bytes #repetitions "
      "t_avg[usec]\n8 10 0.05\n";
  for (const std::string& log :
       {labelled, mixed, "srun -N 2 -n 2 all_gather_perf\n" + alone + other, one_rank,
        without_lines(one_rank, "mpirun"), imb}) {
    EXPECT_THAT(warnings_of(log), HasSubstr("the ranks never joined")) << log;
    const Results results = read_log(log);
    EXPECT_TRUE(is_complete(results)) << log;
    EXPECT_EQ(compare(results, results).verdict, Trend::inconclusive) << log;
  }
  EXPECT_THAT(warnings_of(alone + other), HasSubstr("If they were launched as one job"));
  EXPECT_EQ(warnings_of(alone + alone), "");
  EXPECT_EQ(warnings_of("mpirun -np 4 all_gather_perf\n" + run_on("a1")), "");
}

}  // namespace
}  // namespace commgauge::testing
