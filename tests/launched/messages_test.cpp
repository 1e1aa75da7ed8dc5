#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

using Messages = LaunchedTest;

TEST_F(Messages, ByDefaultSendsNumbersAndVectors) {
  const Results results = measure(4, "messages -n 2000 --batches 2", "RANKS_PER_HOST=2");
  ASSERT_EQ(results.records.size(), 2);
  EXPECT_EQ(results.records[0].bytes, 8);
  EXPECT_EQ(results.records[1].bytes, 8192);
  const Record& record = results.records[0];
  EXPECT_DOUBLE_EQ(total_rates(record).messages_per_s.value(), 4e6 / record.time_us.value());
  EXPECT_DOUBLE_EQ(rates_per_node(record).payload_GBps.value(),
                   2 * 8 / record.time_us.value() / 1e3);
}

TEST_F(Messages, TheWireCarriesWhatLeavesARank) {
  const Results results = measure(4, "messages --payload all -n 20000 --batches 2 --sizes 200");
  ASSERT_EQ(results.records.size(), 5);
  EXPECT_NEAR(results.records[0].details->wire_bytes.value(), 8 * 0.75, 0.1);
  EXPECT_NEAR(results.records[1].details->wire_bytes.value(), 208 * 0.75, 2);
  EXPECT_EQ(results.records[0].details->iterations, 40'000);
  EXPECT_EQ(results.records[4].details->iterations, 80'000);
}

TEST_F(Messages, AHotSpotWorksWithTinyBuffers) {
  const Results results = measure(3,
                                  "messages --payload all --pattern hotspot --buffer-size 64,1K "
                                  "--memory-limit 16K --routing node -n 500 --batches 1");
  ASSERT_EQ(results.records.size(), 10);
  EXPECT_EQ(results.records[0].method->buffer_bytes, 64);
  EXPECT_NEAR(results.records[1].details->wire_bytes.value(), 8 * 2 / 3.0, 0.1);
}

TEST_F(Messages, ALossARepeatOrAChangeExitsOne) {
  for (const auto& [fault, payload] :
       {std::pair{"lose", "int64"}, {"repeat", "int64"}, {"flip", "int64"}, {"flip", "vector"}}) {
    const Outcome run = launch(2, fmt::format("messages --no-shared-memory --payload {}", payload),
                               fmt::format("FAULT={} FAULT_CALL=MPI_Issend FAULT_AFTER=5 "
                                           "FAULT_EVERY=1000000",
                                           fault));
    ASSERT_EXIT_CODE(run, 1);
    EXPECT_THAT(run.err, ContainsRegex("corrupt data in messages .* rank 0 on"));
  }
}

TEST_F(Messages, AHangTimesOut) {
  const Outcome run = launch(2, "messages --no-shared-memory --timeout 2 --out r.json",
                             "FAULT=hang FAULT_CALL=MPI_Issend FAULT_AFTER=20");
  ASSERT_EXIT_CODE(run, 3);
  EXPECT_EQ(saved("r.json").records.at(0).status, Status::timeout);
}

TEST_F(Messages, TheSavedTableNamesSlurmsJob) {
  ASSERT_EQ(launch(2, "messages -n 2000 --batches 2 --out r.json",
                   "SLURM_CLUSTER_NAME=tern SLURM_NNODES=1 SLURM_NTASKS=2")
                .code,
            0);
  const Outcome run = shell("$commgauge show r.json --format csv | $commgauge show - r.json");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.out, HasSubstr("Slurm: cluster tern, nodes 1, tasks 2"));
  EXPECT_EQ(count_in(run.out, "  total  "), 4);
}

TEST_F(Messages, BadFlagsAreNamed) {
  for (const auto& [flags, message] : {std::pair{"--sizes 12", "--sizes"},
                                       {"--payload int64 --sizes 8", "--payload"},
                                       {"--memory-limit 100", "--memory-limit"},
                                       {"--buffer-size 8", "--buffer-size"}}) {
    const Outcome run = launch(2, fmt::format("messages {}", flags));
    ASSERT_EXIT_CODE(run, 2);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(Messages, AFigureThatTheBarrierWouldSetIsWithheld) {
  const std::string slow = "FAULT=delay FAULT_CALL=MPI_Iallreduce FAULT_MS=10";
  const Outcome run = launch(2, "messages --payload int64 --budget 0.5 --format json", slow);
  ASSERT_EXIT_CODE(run, 3);
  EXPECT_THAT(run.results().records.at(0).reason.view(),
              HasSubstr("the barrier that ends each batch takes"));
  const Results counted = measure(2, "messages --payload int64 -n 100 --batches 7", slow);
  EXPECT_EQ(counted.records.at(0).method->noisy, true);
  EXPECT_THAT(counted.provenance.at(0).notes, Contains(HasSubstr("The rates read too low")));
  for (const char* format : {"csv", "osu", "nccl-tests"}) {
    EXPECT_THAT(
        launch(2, fmt::format("messages --payload int64 -n 9 --batches 1 --format {}", format),
               slow)
            .out,
        HasSubstr("the rate reads too low"));
  }
}

TEST_F(Messages, ASlowTransferIsNotTakenForTheBarrier) {
  const Results results = measure(2, "messages --payload vector --sizes 1M --budget 5 --batches 3",
                                  "FAULT=delay FAULT_CALL=MPI_Issend FAULT_MS=100");
  EXPECT_EQ(results.records.at(0).status, Status::ok);
}

}  // namespace
}  // namespace commgauge::testing
