// The operations of unequal parts and of one side, overlap, and congestion.
#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

class UnderLoad : public LaunchedTest {
 protected:
  // The first corrupt record of a run that must end with exit code 1.
  Record damage(int ranks, const std::string& arguments, const std::string& fault) {
    const Outcome run = launch(ranks, arguments + " --format json", fault);
    EXPECT_TRUE(exited_with(run, 1)) << arguments;
    const Results results = run.results();
    const auto found = std::ranges::find(results.records, Status::corrupt, &Record::status);
    return found == results.records.end() ? Record{} : *found;
  }
};

TEST_F(UnderLoad, PutAndGetVerifyAndNameTheWayOfTheData) {
  const Results results = measure(
      3, "bench put get --sizes 3,70000 -n 2 --window 3 --buffers rotated", "RANKS_PER_HOST=2");
  ASSERT_EQ(results.records.size(), 4);
  EXPECT_EQ(results.records[0].src, Label("h0"));
  EXPECT_EQ(results.records[3].src, Label("h1"));
  EXPECT_EQ(results.records[3].method->test, Label("window 3"));
}

TEST_F(UnderLoad, CountsRunAsTheyStandOrScaled) {
  folder.write("tokens.csv", "to;a;b;c\r\nr0;0;10;0\r\nr1;0;0;0\r\nr2;5;75;0\r\n");
  const Record plain =
      measure(3, "bench alltoallv --counts tokens.csv --count-size 1K -n 1").records.at(0);
  EXPECT_EQ(plain.bytes, 30 * kibibyte);
  EXPECT_NEAR(plain.details->imbalance.value(), 85.0 / 30, 1e-3);
  const Record scaled =
      measure(3, "bench alltoallv --counts tokens.csv --sizes 3000 --async -n 1").records.at(0);
  EXPECT_EQ(std::pair(scaled.bytes, scaled.method->test),
            std::pair(Bytes{3000}, plain.method->test));
  const Outcome wrong = launch(2, "bench alltoallv --counts tokens.csv");
  ASSERT_EXIT_CODE(wrong, 2);
  EXPECT_EQ(count_in(wrong.err, "tokens.csv has 3 rows of 3 counts; 2 ranks need"), 1) << wrong.err;
}

TEST_F(UnderLoad, EachNewOperationNoticesWrongData) {
  for (const auto& [op, fault, receiver] :
       {std::tuple{"incast -r 1", "FAULT_PEER=2", "h1"},
        {"alltoallv --skew 1", "FAULT_OFFSET=700", "h1"},
        {"put --window 4", "FAULT_CALL=MPI_Put FAULT_RANK=0", "h1"},
        {"get --window 4", "FAULT_CALL=MPI_Get FAULT_RANK=0", "h0"}}) {
    EXPECT_EQ(damage(3, fmt::format("bench {} --sizes 3000 -n 1", op),
                     fmt::format("RANKS_PER_HOST=1 FAULT=flip {}", fault))
                  .details->receiver,
              Label(receiver));
  }
}

TEST_F(UnderLoad, OverlapFollowsItsDefinitionAndFeedsAStep) {
  const Results results =
      measure(2, "bench allreduce barrier --overlap --sizes 64K -n 12 --out o.json");
  for (const Record& record : results.records) {
    EXPECT_EQ(record.method->async, true);
    EXPECT_GE(record.details->overall_us.value(), record.details->compute_us.value());
    EXPECT_NEAR(record.details->overlap.value(),
                std::max(1 - (*record.details->overall_us - *record.details->compute_us) /
                                 record.time_us.value(),
                         0.0),
                1e-3);
  }
  const Outcome step = shell(
      "$commgauge step $source/examples/workload.txt --inter 400Gb/s --intra 300GB/s --dp-overlap "
      "o.json");
  ASSERT_EXIT_CODE(step, 0);
  EXPECT_THAT(step.err, HasSubstr("as measured for allreduce of 64 KiB"));
}

TEST_F(UnderLoad, CongestionCoversEveryLocalRank) {
  const Outcome run =
      launch(8, "congestion -n 2 --budget 1 --measuring h[1-2] --format json", "RANKS_PER_HOST=2");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_EQ(count_in(run.out, "\"p99_ratio\""), 3);
  const Results results = run.results();
  EXPECT_THAT(results.provenance.at(0).notes, Contains("The measuring hosts were h1, h2."));
  for (const Record& record : results.records) {
    EXPECT_EQ(record.method->verified, true);
    EXPECT_EQ(record.method->concurrent,
              record.method->congestion == CongestionRole::bisection ||
                      record.method->congestion == CongestionRole::random_pairs
                  ? 4
                  : 2);
  }
}

TEST_F(UnderLoad, CongestionNoticesWrongDataOnEitherSide) {
  const std::string quick = "congestion -n 1 --budget 0.3";
  EXPECT_EQ(damage(4, quick, "FAULT=flip FAULT_RANK=3").method->congestion, CongestionRole::quiet);
  EXPECT_EQ(damage(4, quick, "FAULT=flip FAULT_CALL=MPI_Alltoall").method->congestion,
            CongestionRole::load);
}

TEST_F(UnderLoad, ALoadThatHangsEndsTheRun) {
  const Outcome run = launch(4, "congestion --budget 1 --timeout 2 --out r.json",
                             "RANKS_PER_HOST=1 FAULT=hang FAULT_CALL=MPI_Bcast");
  EXPECT_NE(run.code, 0);
  EXPECT_EQ(saved("r.json").provenance.at(0).state, RunState::timeout) << run.err;
}

TEST_F(UnderLoad, WhatCannotRunIsRefused) {
  for (const auto& [arguments, message] :
       {std::pair{"congestion --np 3", "needs four hosts"},
        {"congestion --measuring 3", "give 2 to 2 of the 4 hosts"},
        {"congestion --timing queued", "Leave out --timing"},
        {"bench latency --overlap", "--overlap is for collectives, not latency"},
        {"bench alltoall --skew 1", "--skew is for alltoallv"},
        {"bench alltoallv --skew 1 --counts c.csv", "not both"}}) {
    const Outcome run = shell(std::string("$commgauge ") + arguments);
    ASSERT_EXIT_CODE(run, 2) << arguments;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace commgauge::testing
