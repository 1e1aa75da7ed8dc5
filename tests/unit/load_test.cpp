// Congestion and overlap: their statistics, their logs, and what is made of them.
#include <random>

#include "analysis/diagnose/assess.hpp"
#include "analysis/load/congestion.hpp"
#include "analysis/load/overlap.hpp"
#include "commgauge/comparison.hpp"
#include "commgauge/prediction.hpp"
#include "formats/csv/count_matrix.hpp"
#include "report/congestion.hpp"
#include "report/html/report.hpp"
#include "report/message_tables.hpp"
#include "results/step_pool.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

// Each visit has a level of its own, so its steps are far from independent.
TEST(StepPool, IntervalsHoldTheTrueQuantiles) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::array<int, 2> held{};
  for (int trial = 0; trial < 100; ++trial) {
    StepPool pool;
    for (int visit = 0; visit < 20; ++visit) {
      const float level = 0.6F * normal(random);
      std::vector<float> times(60);
      for (float& time : times) time = 10 + level + 0.8F * normal(random);
      pool.add_visit(times);
    }
    for (std::size_t i = 0;
         const auto& [fraction, truth] : {std::pair{0.5, 10.0}, {0.99, 12.326}}) {
      const Interval interval = pool.quantile_at(fraction).interval.value();
      held.at(i++) += interval.low <= truth && truth <= interval.high ? 1 : 0;
    }
  }
  EXPECT_GE(held[0], 90);
  EXPECT_GE(held[1], 88);
}

TEST(StepPool, EachVisitCountsOnceAndFewStepsGiveNoInterval) {
  StepPool pool;
  pool.add_visit(std::vector<float>(200, 1));
  EXPECT_FALSE(pool.quantile_at(0.5).interval);
  pool.add_visit({10});
  pool.add_visit({19});
  EXPECT_EQ(pool.quantile_at(0.5).value, 10);
  EXPECT_EQ(pool.mean(), 10);
  EXPECT_FALSE(pool.quantile_at(0.99).interval);
}

std::vector<Bytes> counts_in(const std::string& text, int ranks = 2) {
  std::istringstream in(text);
  return read_count_matrix(in, "c.csv", ranks, 10);
}

TEST(CountMatrix, ReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"5,0\n7,1200\n", "5 0\r\n\r\n  7   1200",
        "Tokens of layer 3\n# 2 ranks\nfrom;r0;r1\nr0;5;0;\nr1;7;1.200;\n",
        ",0,1\n0,5,0\n1,7,1200\n", "0\t1\n5\t0\n7\t1200\n", "[[5, 0], [7, 1200]]",
        "tensor([[   5,    0],\n [   7,\n 1200]])", "5.0e+00 0.0e+00\n7.0e+00 1.2e+03\n",
        "2,3,0,0\n3,4,1000,200\n",
        "Layer,Rank,e0,e1,Total,note\n12,0,5,0,5,cold\n12,1,7,1200,1207,hot\nTotal,,12,1200,1212\n",
        "[rank0] 5 0\n[rank1] 7 1200\n", "\"5\",\"0\"\n7,\"1,200\"\n"}) {
    EXPECT_THAT(counts_in(text), ElementsAre(50, 0, 70, 12000)) << text;
  }
}

TEST(CountMatrix, WhatIsWrongIsNamed) {
  for (const auto& [text, message] :
       {std::pair{"5,2\n3\n", "line 2: this row has 1 count"},
        {"1,2\n3,-4\n", "line 2: '-4' is not a whole number"},
        {"5,2\n3,0.5\n", "line 2: '0.5' is not a whole"},
        {"5,2\n3,4\n5,6\n7,8\n", "line 4: there are more rows"},
        {"5,2,3\n3,4,5\n", "2 rows of 3 counts"},
        {"rank,e0,e1\nr0,100,NA\nr1,4,5\nr2,4,5\n", "line 2: 'NA' is not a whole"},
        {"0,1,2,3\n5,6,7,8\n", "looks like a heading"},
        {"0,0\n0,0\n", "no count above 0"},
        {"1e15,0\n0,0\n", "more than a petabyte"},
        {"", "0 rows"}}) {
    EXPECT_THAT(refusal_of([given = text] { counts_in(given); }), HasSubstr(message)) << text;
  }
}

TEST(Gpcnet, GivesTheFactorsThatItPrints) {
  const Results results = read_log(sample_log("gpcnet.log"));
  EXPECT_TRUE(is_complete(results));
  EXPECT_THAT(rows_of(results), Contains("bandwidth 4 131072 50"));
  EXPECT_EQ(results.records.at(0).method->concurrent, 4);
  std::vector<double> factors;
  const std::vector<CongestionSummary> summaries = summarize_congestion(results);
  for (const Impact& impact : summaries.at(0).impacts)
    factors.insert(factors.end(), {impact.time.value, impact.p99.value().value});
  EXPECT_THAT(factors, ::testing::Pointwise(::testing::DoubleNear(1e-5), {4, 20, 2, 4, 3, 10}));
  EXPECT_THAT(html::results_page({{"g", results}}, RateUnit{}),
              AllOf(HasSubstr("Under load"), HasSubstr("20.0")));
}

TEST(Congestion, TheSlowdownComesFirstAndTheBisectionIsOneSentence) {
  Results results = read_log(sample_log("gpcnet.log"));
  for (const auto& [role, pairs, time_us] :
       {std::tuple(CongestionRole::bisection, 4, 400.0), {CongestionRole::lone_pair, 1, 100.0}}) {
    results.records.push_back({.op = Operation::bandwidth,
                               .ranks = 2,
                               .bytes = 1'000'000,
                               .time_us = time_us,
                               .method = RecordMethod{.concurrent = pairs}});
    results.records.back().method.edit()->congestion = role;
  }
  const auto printed = [&](bool is_verbose) {
    std::ostringstream out;
    print_congestion(out, results, RateUnit::gigabytes, is_verbose);
    return out.str();
  };
  EXPECT_THAT(printed(false),
              AllOf(::testing::StartsWith(
                        "\nSlowdown under load: latency 4.00x, bandwidth 2.00x, allreduce 3.00x"),
                    HasSubstr("oversubscription is 4.00 to 1"), HasSubstr("--verbose"),
                    Not(HasSubstr("one pair alone"))));
  EXPECT_THAT(printed(true), AllOf(HasSubstr("one pair alone"), Not(HasSubstr("--verbose"))));
}

TEST(MessageTables, TheHighestRateComesFirstAndOneHostHasNoRowOfItsOwn) {
  const auto printed = [](int nodes) {
    Results results{{Provenance{}}};
    results.records = {
        {.op = Operation::messages, .ranks = 4, .nodes = nodes, .bytes = 64, .time_us = 1},
        {.op = Operation::messages, .ranks = 4, .nodes = nodes, .bytes = 8, .time_us = 0.01}};
    std::ostringstream out;
    print_message_tables(out, results, RateUnit::gigabytes);
    return out.str();
  };
  EXPECT_THAT(printed(2), AllOf(ContainsRegex("^.The highest rate was 400.* messages of 8 bytes"),
                                HasSubstr("per host")));
  EXPECT_THAT(printed(1), Not(HasSubstr("per host")));
}

TEST(Gpcnet, ALogThatBreaksOffIsIncomplete) {
  const std::string whole = sample_log("gpcnet.log");
  const Results results = read_log(whole.substr(0, whole.find("15.0 |") + 3));
  EXPECT_FALSE(is_complete(results));
  EXPECT_EQ(rows_of(results).back(), "allreduce 4 8 failed");
}

TEST(Congestion, IsNeitherJudgedAsLinksNorTakenForACost) {
  const Results results = read_log(sample_log("gpcnet.log"));
  const Assessment assessment = assess(results, {.expected_GBps = 50});
  EXPECT_EQ(assessment.decisions.verdict, Verdict::unknown);
  EXPECT_THAT(refusal_of([&] { const CostModel model(results); }),
              HasSubstr("no measurement that a prediction can use"));
}

Comparison compare_three_a_side(const std::string& before, const std::string& after) {
  return compare(read_log(before + before + before, {.ranks = 8}),
                 read_log(after + after + after, {.ranks = 8}));
}

TEST(Congestion, ALongerTailUnderLoadIsARegression) {
  const std::string before = sample_log("gpcnet.log");
  EXPECT_EQ(compare_three_a_side(before, before).verdict, Trend::same);
  const Comparison worse = compare_three_a_side(before, replaced(before, "  50.0 |", " 150.0 |"));
  EXPECT_EQ(worse.verdict, Trend::slower);
  EXPECT_EQ(worse.changes.at(0).subject, "latency (under load, 99th percentile)");
}

const std::string osu_overlap = R"(
# OSU MPI Non-blocking Allreduce Latency Test v7.4
# Size           Overall(us)       Compute(us)    Pure Comm.(us)        Overlap(%)
1024                   20.00             10.00             10.00              0.00
1048576               130.00            105.00            100.00             75.00
)";

TEST(Overlap, IsReadFromOsuAndImbAndSurvivesOsusLayout) {
  const Results osu = read_log(osu_overlap, {.ranks = 8});
  EXPECT_EQ(std::tuple(osu.records.at(1).details->overlap, osu.records[1].details->compute_us,
                       osu.records[1].details->overall_us),
            std::tuple(0.75F, 105.0F, 130.0F));
  std::ostringstream written;
  write_osu(written, osu);
  EXPECT_EQ(read_log(written.str()).records.at(1).details->overlap, 0.75F);
  const Results imb = read_log(
      "# Benchmarking Ialltoallv\n# #processes = 4\n"
      "#bytes #repetitions t_ovrl[usec] t_pure[usec] t_CPU[usec] overlap[%]\n1024 1000 15.00 10.00 "
      "10.00 50.00\n");
  EXPECT_THAT(rows_of(imb), ElementsAre("alltoallv 4 4096 10"));
  EXPECT_EQ(overlap_for(imb, Parallelism::ep).value().share, 0.5);
  EXPECT_EQ(overlap_for(osu, Parallelism::dp).value().share, 0.75);
  EXPECT_FALSE(overlap_for(osu, Parallelism::ep));
  EXPECT_THAT(html::results_page({{"o", osu}}, RateUnit{}),
              AllOf(HasSubstr("Overlap with computation"), HasSubstr("75%")));
}

TEST(Overlap, LosingItIsARegressionThoughTheTimeStays) {
  const Comparison worse =
      compare_three_a_side(osu_overlap, replaced(osu_overlap, "75.00", "10.00"));
  EXPECT_EQ(worse.verdict, Trend::slower);
  EXPECT_EQ(worse.changes.at(0).subject, "allreduce (with computation)");
  EXPECT_EQ(compare_three_a_side(osu_overlap, replaced(osu_overlap, "20.00", "60.00")).verdict,
            Trend::slower);
}

TEST(OneSidedLogs, MeetOurOwnTests) {
  const auto record_in = [](const std::string& text) {
    return read_log("mpirun -H a,b x\n" + text).records.at(0);
  };
  const Record put = record_in(
      "# OSU MPI_Put Bandwidth Test v7.4\n# Window creation: MPI_Win_allocate\n"
      "# Synchronization: MPI_Win_flush\n# Size Bandwidth (MB/s)\n1000 500.00\n");
  EXPECT_EQ(std::tuple(put.op, put.time_us, put.method->test),
            std::tuple(Operation::put, 2, Label()));
  const Record get = record_in(
      "# OSU MPI_Get-CUDA latency Test v5.8\n# Synchronization: MPI_Win_fence\n# Size Latency "
      "(us)\n8 3.50\n");
  EXPECT_EQ(std::tuple(get.op, get.memory, get.time_us, get.method->test),
            std::tuple(Operation::get, MemoryKind::cuda, 3.5, Label("window 1, MPI_Win_fence")));
  const Record imb = record_in(
      "# Benchmarking Unidir_put\n# #processes = 2\n#    MODE: NON-AGGREGATE\n#bytes #repetitions "
      "t[usec] Mbytes/sec\n8 100 2.00 4.00\n");
  EXPECT_EQ(std::tuple(imb.op, imb.time_us, imb.method->test),
            std::tuple(Operation::put, 2, Label("window 1")));
}

}  // namespace
}  // namespace commgauge::testing
