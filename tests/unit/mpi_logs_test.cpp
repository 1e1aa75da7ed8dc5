#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

constexpr const char* allgather =
    "# OSU MPI Allgather Latency Test v5.8\n# Size       Avg Latency(us)\n8     3.50\n";

TEST(OsuLog, LandsOnOurConvention) {
  const Results results = read_log(sample_log("osu.log"));
  EXPECT_THAT(rows_of(results), ElementsAre("alltoall 8 8192 20", "alltoall 8 16384 25.5",
                                            "bibandwidth 2 1000000 100", "multipair 8 8 0.5",
                                            "reduce_scatter 4 4096 12", "barrier 4 0 4.5"));
  EXPECT_EQ(results.records.at(0).memory, MemoryKind::cuda);
  EXPECT_EQ(results.records.at(0).nodes, 2);
  EXPECT_EQ(results.records.at(2).dst.str(), "cn2");
  EXPECT_DOUBLE_EQ(algbw_GBps(results.records.at(2)).value(), 20);
  EXPECT_EQ(results.records.at(5).method->async, true);
  EXPECT_EQ(results.provenance.size(), 5U);
}

TEST(OsuLog, TakesTheTypeOnEitherSideOfTheHeadings) {
  const std::string title = "# OSU MPI Latency Test v7.2\n";
  const std::string headings = "# Size          Latency (us)\n";
  const std::string type = "# Datatype: MPI_CHAR.\n";
  for (const std::string& start : {headings + type, type + headings}) {
    const std::string table = start + "1 1.61\n";
    EXPECT_THAT(
        rows_of(read_log(title + table + replaced(table.substr(table.find(type)), "CHAR", "INT"))),
        ElementsAre("latency 2 1 1.61", "latency 2 1 1.61"));
    EXPECT_THAT(rows_of(read_log(title + table + "Killed\n")), Contains("latency 2 2 failed"));
    EXPECT_THAT(rows_of(read_log(title + table +
                                 "DATA VALIDATION ERROR: osu_latency exited with status 1\n")),
                Contains("latency 2 2 corrupt"));
  }
}

TEST(OsuLog, TakesItsRanksOnlyFromWhatIsCertain) {
  const auto ranks_after = [](const std::string& before, const std::string& name = "job.out") {
    std::string found;
    const std::string error = refusal_of([&] {
      found = fmt::to_string(read_log(before + allgather, {}, name).records.at(0).ranks);
    });
    return error.find("give --ranks") != std::string::npos ? "asks" : found;
  };
  EXPECT_EQ(ranks_after(""), "asks");
  EXPECT_EQ(ranks_after("srun -N 4 osu_allgather\n"), "asks");
  EXPECT_EQ(ranks_after("srun -N4 -n 32 osu_allgather\n"), "32");
  EXPECT_EQ(ranks_after("mpirun -N 4 -H a1:4,a2:4 osu_allgather\n"), "8");
  EXPECT_EQ(ranks_after("mpirun -np $RANKS osu_allgather\n"), "asks");
  EXPECT_EQ(ranks_after("mpirun -np 2 osu_allgather : -np 4 osu_allgather\n"), "asks");
  EXPECT_EQ(ranks_after("mpirun -np 2 osu_latency\n"), "asks");
  EXPECT_EQ(ranks_after("", "allgather_n16.out"), "asks");
  EXPECT_EQ(ranks_after("", "allgather_np16.out"), "16");
  EXPECT_EQ(ranks_after("", "2026-01-31-ranks-8.out"), "asks");
  const Record record = read_log(allgather, {.ranks = 6, .nodes = 3}).records.at(0);
  EXPECT_EQ(record.bytes, 48U);
  EXPECT_EQ(record.nodes, 3);
  const std::string flux = R"({"name":"shell.start","context":{"taskmap":{"map":[[0,4,2,1]]}}})";
  EXPECT_EQ(read_log(allgather + flux).records.at(0).ranks, 8);
}

TEST(OsuLog, ReportsFailedValidationAndCrashes) {
  EXPECT_EQ(
      rows_of(read_log(replaced(sample_log("osu.log"), "25.50              Pass", "25.50  Fail")))
          .at(1),
      "alltoall 8 16384 corrupt");
  EXPECT_THAT(rows_of(read_log(allgather + std::string("[cn1:7] *** Process received signal ***\n"),
                               {.ranks = 2})),
              ElementsAre("allgather 2 16 3.5", "allgather 2 32 failed"));
  EXPECT_TRUE(is_complete(
      read_log(allgather + std::string("[cn1:7] UCX ERROR no gdrcopy\n"), {.ranks = 2})));
}

TEST(ImbLog, LandsOnOurConvention) {
  std::vector<std::string> warnings;
  const std::string text = sample_log("imb.log");
  const Results results =
      read_log(text, {.warn = [&](const std::string& one) { warnings.push_back(one); }});
  EXPECT_THAT(rows_of(results),
              ElementsAre("latency 2 1024 2", "multipair 4 1024 0.5", "reduce_scatter 4 4096 7",
                          "reduce_scatter 4 8192 timeout"));
  EXPECT_EQ(results.records.at(0).nodes, 1);
  EXPECT_EQ(results.records.at(2).nodes, 2);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("1 row: IMB's Exchange")));
  EXPECT_EQ(rows_of(read_log(replaced(text, "Benchmarks 2021.11", "Benchmarks 4.1"))).at(2),
            "reduce_scatter 4 1024 7");
  EXPECT_EQ(rows_of(read_log(text.substr(0, text.find("         2048 time")))).back(),
            "reduce_scatter 4 8192 failed");
}

TEST(DeepSpeedLog, TakesExactSizesFromTheDescription) {
  const std::string text = sample_log("deepspeed.log");
  EXPECT_THAT(
      rows_of(read_log(text)),
      ElementsAre("allgather 8 8192 50", "allgather 8 12000000 1500", "bandwidth 2 4000000 2000"));
  EXPECT_EQ(read_log(replaced(text, "pt2pt on 2", "p2p on 2")).records.size(), 3U);
  EXPECT_EQ(read_log(replaced(text, "pt2pt on 2", "p2p on 8")).records.size(), 2U);
}

TEST(TidyCsv, KeepsLaunchesApartAndTakesWhatItLacksFromFlags) {
  const Results results =
      read_log("bytes,time_us,run\n8,2,first\n8,3,second\n16,4,first\n", {Operation::allreduce, 4});
  EXPECT_THAT(rows_of(results),
              ElementsAre("allreduce 4 8 2", "allreduce 4 8 3", "allreduce 4 16 4"));
  EXPECT_EQ(results.provenance.size(), 2U);
  EXPECT_EQ(results.records.at(2).run, 0);
}

}  // namespace
}  // namespace commgauge::testing
