#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

std::string modern() { return sample_log("nccl-tests.log"); }
std::string unnamed() { return without_lines(modern(), "Collective test"); }

TEST(NcclLog, GivesBothPlacementsWithHostsAndMethod) {
  const Results results = read_log(modern());
  EXPECT_THAT(rows_of(results), ElementsAre("allgather 4 1048576 50", "allgather 4 1048576 40",
                                            "allgather 4 2097152 80", "allgather 4 2097152 64",
                                            "allgather 4 4194304 125", "allgather 4 4194304 100"));
  const Record& record = results.records.at(1);
  EXPECT_TRUE(record.in_place);
  EXPECT_EQ(record.nodes, 2);
  EXPECT_EQ(fmt::format("{} {} {}", record.method->tool, record.src, record.dst),
            "nccl-tests gpu01 gpu02");
  EXPECT_EQ(record.method->statistic, Statistic::mean_of_ranks);
  EXPECT_EQ(record.details->iterations, 20U);
  EXPECT_NEAR(busbw_GBps(record).value(), 19.66, 0.01);
  EXPECT_EQ(results.provenance.at(0).libraries.at("nccl"), "2.28.7");
  EXPECT_TRUE(is_complete(results));
}

TEST(NcclLog, ColumnsGiveTheOperationAndTheRanks) {
  EXPECT_EQ(rows_of(read_log(without_lines(unnamed(), "Rank"))), rows_of(read_log(modern())));
  const std::string old = sample_log("nccl-tests-old.log");
  EXPECT_EQ(rows_of(read_log(old)).at(0), "allreduce 4 1048576 50");
  EXPECT_EQ(rows_of(read_log(without_lines(old, "Rank"))).at(0), "allreduce 4 1048576 50");
  // A list of devices that was shortened by hand does not outvote the columns.
  EXPECT_EQ(rows_of(read_log(without_lines(modern(), "gpu02"))).at(0), "allgather 4 1048576 50");
}

TEST(NcclLog, AsksWhereTheColumnsLeaveAChoice) {
  const std::string unchecked = replaced(unnamed(), "       0", "     N/A");
  EXPECT_THAT(
      refusal_of([&] { read_log(unchecked); }),
      AllOf(HasSubstr("job.out, line 1"), HasSubstr("--op"), HasSubstr("allgather, alltoall")));
  EXPECT_EQ(read_log(unchecked, {Operation::alltoall}).records.at(0).op, Operation::alltoall);
  EXPECT_EQ(read_log(unchecked, {}, "all_gather/alltoall-7.txt").records.at(0).op,
            Operation::alltoall);
  EXPECT_EQ(read_log("+ srun build/alltoall_perf -b 1M\n" + unchecked).records.at(0).op,
            Operation::alltoall);
  EXPECT_THAT(refusal_of([&] { read_log(unchecked, {Operation::allreduce}); }),
              HasSubstr("does not match --op"));
  EXPECT_THAT(refusal_of([&] { read_log(unchecked, {}, "allgather_vs_alltoall"); }),
              HasSubstr("--op"));
  EXPECT_THAT(refusal_of([&] { read_log(unchecked, {}, "allreduce.log"); }), HasSubstr("--op"));
  EXPECT_EQ(read_log(modern(), {Operation::alltoall, 64}).records, read_log(modern()).records);
}

TEST(NcclLog, WrongValuesAreCorrupt) {
  const std::string failed = replaced(modern(), "0 OK", "1 FAILED");
  EXPECT_EQ(rows_of(read_log(replaced(failed, "24.58       0", "24.58      17"))).at(3),
            "allgather 4 2097152 corrupt");
  EXPECT_EQ(read_log(failed).records.back().status, Status::corrupt);
  const std::string old = replaced(sample_log("nccl-tests-old.log"), "0 OK", "1 FAILED");
  EXPECT_THAT(rows_of(read_log(replaced(old, "49.15  2e-07", "49.15  3e+00"))),
              ElementsAre("allreduce 4 1048576 50", "allreduce 4 1048576 40",
                          "allreduce 4 2097152 80", "allreduce 4 2097152 corrupt"));
}

TEST(NcclLog, ARunThatDiedFailsAtItsNextSize) {
  const std::string cut = modern().substr(0, modern().find("     4194304  "));
  const Results results =
      read_log(cut + "gpu02: Test NCCL failure common.cu:401 'network'\n" + modern());
  EXPECT_EQ(rows_of(results).at(4), "allgather 4 4194304 failed");
  EXPECT_THAT(results.records.at(4).reason.str(), HasSubstr("gpu02: Test NCCL failure"));
  EXPECT_EQ(results.records.size(), 11U);
  EXPECT_EQ(results.records.back().run, 1);
  EXPECT_FALSE(is_complete(read_log(cut)));
  EXPECT_TRUE(is_complete(read_log(modern().substr(0, modern().find("# Out of")))));
  EXPECT_THAT(rows_of(read_log(modern().substr(0, modern().find("#\n#     ")))),
              ElementsAre("allgather 4 1048576 failed"));
}

TEST(NcclLog, DebugMessagesMayBreakIntoRows) {
  const std::string message = ":101:133 [0] NCCL INFO Launch mode 1 2 3\n";
  std::string text = replaced(modern(), "-1    50.00", "-1gpu01" + message + "    50.00");
  text = replaced(text, "19.66       0    64.00",
                  "19.66       0gpu01" + message + "gpu02" + message + " 64.00");
  EXPECT_EQ(read_log(text).records, read_log(modern()).records);
  // A host's name may start with a digit, which must not count as wrong values.
  EXPECT_EQ(rows_of(read_log(replaced(text, "gpu01", "10-0-0-1"))), rows_of(read_log(modern())));
}

TEST(NcclLog, ReadsTheOtherLayouts) {
  std::string timed = replaced(modern(), "#wrong", "#wrong i_min i_max i_p99 i_cv%");
  timed = replaced(replaced(timed, "       0", "       0 1.0 2.0 3.0 4.0"), "4.0\n",
                   "4.0 2026-01-31 12:00:00\n");
  EXPECT_EQ(rows_of(read_log(timed)), rows_of(read_log(modern())));

  const Results rccl = read_log(
      "# nThread 1 nGpus 2 minBytes 1024 maxBytes 1024 step: 2(factor)\nrccl-tests: Version "
      "develop:1\n"
      "#     in-place\n#  size  count  type  redop  root  time  algbw  busbw #wrong\n"
      "  1024  256  float  none  0  10.00  0.10  0.10  0\n",
      {.ranks = 2});
  EXPECT_THAT(rows_of(rccl), ElementsAre("broadcast 2 1024 10"));
  EXPECT_TRUE(rccl.records.at(0).in_place);
  EXPECT_EQ(rccl.records.at(0).method->tool.str(), "rccl-tests");
}

TEST(NcclLog, SplitGroupsAreNotOneGroup) {
  std::string text = replaced(modern(), "Rank  1 Group  0", "Rank  1 Group  1");
  text = replaced(replaced(text, "Rank  3 Group  0", "Rank  3 Group  1"), "all_gather", "sendrecv");
  const Record record = read_log(text).records.at(0);
  EXPECT_EQ(record.ranks, 2);
  EXPECT_EQ(record.method->concurrent, 2);
  EXPECT_TRUE(record.src.empty());
}

TEST(NcclLog, CountsWhatItSkips) {
  std::vector<std::string> warnings;
  const Results results =
      read_log(replaced(modern(), "all_gather", "hypercube") +
                   replaced(modern(), "   time", "cputime") + modern(),
               {.warn = [&](const std::string& warning) { warnings.push_back(warning); }});
  EXPECT_EQ(results.records.size(), 6U);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("3 rows: hypercube_perf"), HasSubstr("-C 1")));
}

TEST(NcclLog, InterleavedRunsAreToldApartByTheirLabelsOrRefused) {
  std::string labelled;
  std::string bare;
  for (const std::string& line : lines_of(modern())) {
    const std::string other =
        line.find("gpu0") == std::string::npos ? line : replaced(line, "gpu0", "gpu1");
    labelled += fmt::format("0: {}4: {}", line, other);
  }
  const std::size_t rows = modern().find("     1048576  ");
  bare = modern().substr(0, rows) + replaced(modern(), "gpu0", "gpu1") + modern().substr(rows);
  const Results results = read_log(labelled);
  EXPECT_EQ(results.records.size(), 12U);
  EXPECT_EQ(results.records.back().src.str(), "gpu11");
  EXPECT_THAT(refusal_of([&] { read_log(bare); }), HasSubstr("cannot be told apart"));
}

TEST(NcclJson, IsReadWithoutItsEnvironmentWhereverItIsCut) {
  const std::string json = sample_log("nccl-tests.json");
  const Results whole = read_log(json);
  EXPECT_THAT(rows_of(whole),
              ElementsAre("reduce_scatter 4 1048576 50", "reduce_scatter 4 1048576 40",
                          "reduce_scatter 4 2097152 80", "reduce_scatter 4 2097152 64"));
  EXPECT_EQ(whole.records.at(0).nodes, 2);
  EXPECT_EQ(rows_of(read_log(json.substr(0, json.find(R"({"size":2097152)") + 30))).at(2),
            "reduce_scatter 4 2097152 failed");
  for (std::size_t length = 1; length <= json.size(); ++length) {
    std::ostringstream out;
    out << refusal_of([&] { write_json(out, read_log(json.substr(0, length))); });
    ASSERT_THAT(out.str(), Not(HasSubstr("hunter2"))) << length;
  }
  EXPECT_THAT(refusal_of([&] { read_log(replaced(json, "hunter2", "hunter2\\q")); }),
              AllOf(HasSubstr("damaged"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(refusal_of([&] { read_log(R"({"args":)" + std::string(100, '[')); }),
              HasSubstr("32 levels"));
}

}  // namespace
}  // namespace commgauge::testing
