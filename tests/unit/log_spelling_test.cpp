// Every way in which the tools spell their tables, and what keeps their measurements apart.
#include "commgauge/comparison.hpp"
#include "results/variant.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

TEST(LogSpelling, TheCasesGiveTheirValues) {
  for (const char* name : {"nccl-leading-timestamp-column.log", "nccl-no-hash-marks.log"}) {
    const Record record = read_log(case_log(name)).records.at(0);
    EXPECT_EQ(std::tuple(record.time_us, record.bytes, record.ranks, record.nodes),
              std::tuple(124.86, mebibyte, 4, 2))
        << name;
  }
  const Record barrier = read_log(case_log("osu-ibarrier-bare-header.log")).records.at(0);
  EXPECT_EQ(std::tuple(barrier.op, barrier.method->async, barrier.time_us),
            std::tuple(Operation::barrier, true, 17.5));
  for (const Record& record : read_log(case_log("nccl-fp8-types.log")).records) {
    EXPECT_EQ(record.method->type, record.time_us == 130 ? DataType::f8e4m3 : DataType::f8e5m2);
  }
}

TEST(LogSpelling, OsuTitlesNameTheirTests) {
  std::vector<Variant> seen;
  for (const auto& [title, op] : std::initializer_list<std::pair<const char*, Operation>>{
           {"OSU MPI Latency Test v7.4", Operation::latency},
           {"OSU MPI Multi Latency Test", Operation::latency},
           {"OSU MPI Multi-threaded Latency Test", Operation::latency},
           {"OSU MPI Multi-process Latency Test", Operation::latency},
           {"OSU MPI Latency Persistent Test", Operation::latency},
           {"OSU Latency Test 1.0", Operation::latency},
           {"OMB Python MPI Latency Test", Operation::latency},
           {"OSU MPI Broadcast Latency Test", Operation::broadcast},
           {"OSU MPI Non-Blocking Broadcast Latency Test", Operation::broadcast},
           {"OSU MPI-ROCM Broadcast Persistent Latency Test", Operation::broadcast},
           {"OSU NCCL-CUDA Broadcast Latency Test", Operation::broadcast},
           {"osu mpi non-blocking all-to-all latency test", Operation::alltoall},
           {"OSU MPI All-to-All Personalized Exchange Persistent Latency Test",
            Operation::alltoall},
           {"OSU MPI Reduce_scatter Latency Test", Operation::reduce_scatter},
           {"OSU MPI Reduce_scatter_block Latency Test", Operation::reduce_scatter}}) {
    const Record record =
        read_log(fmt::format("# {}\n# Size (B)  Avg Latency(us)\n8 4.10\n", title), {.ranks = 4})
            .records.at(0);
    EXPECT_EQ(std::pair(record.op, record.time_us), std::pair(op, CompactOptional<double>(4.1)))
        << title;
    EXPECT_THAT(seen, Not(Contains(variant_of(record)))) << title;
    seen.push_back(variant_of(record));
  }
}

TEST(LogSpelling, UnlikeMeasurementsAreNotLaunchesOfOne) {
  const std::string before = case_log("osu-latency-and-multi-lat.log");
  const std::string after = case_log("osu-latency-4x-and-multi-lat.log");
  for (const char* left_out : {"nothing", "mpirun"}) {
    const Comparison comparison = compare(read_log(without_lines(before, left_out)),
                                          read_log(without_lines(after, left_out)));
    EXPECT_EQ(comparison.verdict, Trend::slower);
    ASSERT_EQ(comparison.changes.size(), 1U);
    EXPECT_NEAR(comparison.changes[0].time_ratio, 4, 0.01);
  }
  const Comparison unlike = compare(read_log(before.substr(0, before.rfind("mpirun"))),
                                    read_log(before.substr(before.rfind("mpirun"))));
  EXPECT_EQ(unlike.verdict, Trend::inconclusive);
}

TEST(LogSpelling, AlgorithmsAreTestsOnlyWhereTheyDiffer) {
  const auto with = [](const char* algorithm) {
    return fmt::format("NCCL_ALGO={} all_gather_perf\n", algorithm) + sample_log("nccl-tests.log");
  };
  const Results both = read_log(with("Ring") + with("Tree"));
  EXPECT_NE(both.records.front().method->test, both.records.back().method->test);
  EXPECT_EQ(compare(read_log(with("Ring")), read_log(with("Tree"))).rows, 6U);
}

TEST(LogSpelling, OldAndOddTablesAreRead) {
  EXPECT_THAT(rows_of(read_log("# Using devices\n# bytes N type op time algbw busbw res\n10000000 "
                               "10000000 char sum 1.628 6.14 9.21 0e+00\n")),
              ElementsAre("allreduce 4 10000000 1628"));
  const std::string title = "# OSU MPI Allreduce Latency Test\n";
  const std::string table = "# Size Avg Latency(us)\n8 **4.10**\nall done\n16 32\n";
  EXPECT_THAT(rows_of(read_log("for i in 1 2; do mpirun -np 8 osu_allreduce; done\n" + title +
                               title + table + title + table)),
              ElementsAre("allreduce 8 8 4.1", "allreduce 8 8 4.1"));
  EXPECT_THAT(
      rows_of(read_log("mpirun -n 32 broadcast_perf -g 2\n# size count type redop root time algbw "
                       "busbw #wrong\n1024 256 float none 0 10.00 0.10 0.10 0\n")),
      ElementsAre("broadcast 64 1024 10"));
  EXPECT_THAT(refusal_of([&] { read_log(title + table, {}, "2nodes_8ranks_per_node.out"); }),
              HasSubstr("--ranks"));
}

TEST(LogSpelling, TailsAndTypesAreKept) {
  const Record osu =
      read_log(
          "# OSU MPI Allreduce Latency Test\n# Datatype: MPI_DOUBLE.\n# Size Avg Latency(us) Min "
          "Latency(us) Max Latency(us) Iterations Validation P50 Tail Lat(us) P90 Tail Lat(us) P99 "
          "Tail Lat(us)\n8 4.00 3.00 5.00 100 Pass 3.50 6.00 9.00\n",
          {.ranks = 4})
          .records.at(0);
  EXPECT_EQ(std::tuple(osu.method->type, osu.details->min_us, osu.details->max_us,
                       osu.details->p50_us, osu.details->p90_us, osu.details->p99_us),
            std::tuple(DataType::float64, 3, 5, 3.5, 6, 9));
  const Record nccl =
      read_log(
          "# size count type redop root time algbw busbw #wrong i_min i_max i_p99 i_cv%\n1048576 "
          "1048576 fp8_e5m2 mulsum -1 50.00 20.97 31.46 0 45.00 90.00 80.00 3.00\n")
          .records.at(0);
  EXPECT_EQ(std::tuple(nccl.method->type, nccl.method->reduction, nccl.details->min_us,
                       nccl.details->max_us, nccl.details->p99_us),
            std::tuple(DataType::f8e5m2, Reduction::mulsum, 45, 90, 80));
}

TEST(LogSpelling, ImbTablesDoNotRunIntoEachOther) {
  const std::string table =
      "#bytes #repetitions t[usec] Mbytes/sec Msg/sec\n8 10 2.00 4.00 500000\n";
  const Results results = read_log(
      "# Intel(R) MPI Benchmarks 2021.7, IMB-P2P part\n# Benchmarking PingPong\n# #processes = 8; "
      "rank order (rowwise):\n" +
      table + "# Benchmarking Stencil2D (2 x 4)\n# #processes = 8\n" + table);
  EXPECT_THAT(rows_of(results), ElementsAre("latency 2 8 2"));
  EXPECT_EQ(results.records[0].method->concurrent, 4);
  EXPECT_THAT(refusal_of([&] { read_log(table); }), HasSubstr("give --op"));
}

TEST(LogSpelling, ATableThatGivesNoRowsIsNeverSilent) {
  const std::string good = sample_log("osu.log");
  for (const std::string& table :
       {std::string("# OSU MPI Latency Test\n# Groesse Zeit\n8 4.10\n"),
        replaced(sample_log("nccl-tests.log"), "    float    ", " ; ")}) {
    EXPECT_THAT(refusal_of([&] { read_log(table); }),
                HasSubstr("line 1: no row of this table could be read"));
    EXPECT_THAT(warnings_of(good + table), HasSubstr("no row of this table"));
    EXPECT_THAT(read_log(good + table).unread,
                Contains(::testing::Field(&Coverage::status, CoverageStatus::untested)));
  }
}

}  // namespace
}  // namespace commgauge::testing
