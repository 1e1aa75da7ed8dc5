#include <set>

#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

using Bench = LaunchedTest;

std::size_t count_operations(const Results& results) {
  std::set<Operation> ops;
  for (const Record& record : results.records) ops.insert(record.op);
  return ops.size();
}

TEST_F(Bench, EveryOperationVerifiesInEveryMode) {
  for (const char* mode : {"", "--async", "--in-place -r 2", "--buffers rotated --timing queued",
                           "--thread-multiple --timing single"}) {
    EXPECT_EQ(count_operations(
                  measure(3, fmt::format("bench all --sizes 12,300000 -n 2 --window 3 {}", mode))),
              17)
        << mode;
  }
}

TEST_F(Bench, EveryTypeAndOperatorVerifies) {
  const Results results =
      measure(3, "bench allreduce reduce_scatter -d all -o all --sizes 5000 -n 1 -w 0");
  EXPECT_EQ(std::ranges::count(results.records, Status::ok, &Record::status), 80);
  EXPECT_EQ(std::ranges::count(results.records, Status::skipped, &Record::status), 20);  // avg
}

TEST_F(Bench, RanksThatAnMpiLauncherStartedUseMpiWhateverTheyInherit) {
  const std::string torchruns =
      "RANK=0 WORLD_SIZE=4 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=x MASTER_ADDR=127.0.0.1 MASTER_PORT=1 ";
  const std::string job = "$commgauge bench barrier -n 1 --timeout 20 --format json";
  folder.write("for-pytorch", "RANK=${OMPI_COMM_WORLD_RANK:-$PMI_RANK} WORLD_SIZE=2 \"$@\"; exit");
  for (const std::string& command :
       {torchruns + launcher(2) + "timeout 60 " + job, launcher(2, torchruns) + job,
        launcher(2) + "sh for-pytorch " + job}) {
    const Outcome run = shell(command);
    ASSERT_EXIT_CODE(run, 0) << command;
    EXPECT_EQ(run.results().records.at(0).backend, BackendKind::mpi);
  }
}

TEST_F(Bench, SizesFollowTheFlags) {
  const auto sizes = [&](const std::string& flags) {
    std::vector<Bytes> all;
    for (const Record& record : measure(2, "bench allgather -n 1 " + flags).records)
      all.push_back(record.bytes);
    return all;
  };
  EXPECT_THAT(sizes("-b 1K -e 16K -f 4 -g 1"), ElementsAre(1024, 4096, 16384));
  EXPECT_THAT(sizes("-b 100 -e 300 -i 100"), ElementsAre(100, 200, 300));
  EXPECT_THAT(sizes("--shape 3x224x224 -d half"), ElementsAre(301056));
}

TEST_F(Bench, ARecordSaysHowItWasSampled) {
  const Record record =
      measure(2, "bench allreduce --sizes 1K -n 40 --buffers rotated").records.at(0);
  EXPECT_EQ(record.details->iterations, 40);
  EXPECT_EQ(record.method->stopped, StopReason::count);
  EXPECT_EQ(record.details->passes, 3);
  EXPECT_EQ(record.method->buffers, BufferPolicy::rotated);
  EXPECT_LE(record.details->time_low_us.value(), record.time_us);
  EXPECT_GE(record.details->time_high_us, record.time_us.value());
  EXPECT_GE(record.details->p99_us, record.details->p50_us.value());
  EXPECT_EQ(measure(2, "bench allreduce --sizes 1K -n 3").records.at(0).method->noisy, true);
}

// The bounds are wide: they tell a whole step from a half or a window, not one machine from
// another.
TEST_F(Bench, APlantedDelayIsReportedInTheRightUnit) {
  const Results results = measure(2, "bench latency bandwidth broadcast --sizes 8 -n 6 --window 4",
                                  "FAULT=delay FAULT_MS=20");
  const auto time_ms = [&](Operation op) {
    return records_of(results, op).at(0).time_us.value() / 1e3;
  };
  EXPECT_THAT(time_ms(Operation::latency), AllOf(::testing::Ge(9.9), ::testing::Lt(19)));
  EXPECT_THAT(time_ms(Operation::bandwidth), AllOf(::testing::Ge(19.9), ::testing::Lt(39)));
  EXPECT_THAT(time_ms(Operation::broadcast),
              AllOf(::testing::Ge(19.9), ::testing::Lt(39)));  // not the root's
}

TEST_F(Bench, GroupsShowTheSlowest) {
  const Record record = measure(4, "bench allreduce --groups 2:2 --sizes 8 -n 6",
                                "FAULT=delay FAULT_MS=30 FAULT_RANK=3")
                            .records.at(0);
  EXPECT_EQ(record.ranks, 2);
  EXPECT_EQ(record.method->concurrent, 2);
  EXPECT_GE(record.time_us, 30e3);
  EXPECT_THAT(record.details->slowest.str(), HasSubstr("ranks 1,3"));
}

TEST_F(Bench, MeshDoesNotDeadlockOnLargeMessages) {
  EXPECT_EQ(measure(4, "bench mesh --sizes 16M -n 1").records.size(), 1);
}

TEST_F(Bench, OneFlippedBitIsFoundInEveryOperation) {
  const Outcome run =
      launch(2, "bench all --sizes 4K -n 2 -r 1 --format json", "FAULT=flip FAULT_OFFSET=1234");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_EQ(count_operations(run.results()), 17);
  for (const Record& record : run.results().records) {
    // The root of a broadcast receives nothing.
    if (record.op == Operation::barrier || record.op == Operation::broadcast) continue;
    EXPECT_EQ(record.status, Status::corrupt) << name_of(record.op);
    EXPECT_EQ(record.time_us, std::nullopt);
    EXPECT_THAT(record.reason.str(),
                ContainsRegex("rank 1 on .* from (rank|the reduction).* offset 1234:"));
  }
  EXPECT_EQ(launch(2, "bench broadcast --sizes 4K -n 2", "FAULT=flip").code, 1);
}

TEST_F(Bench, CorruptionThatStartsLateIsFoundToo) {
  EXPECT_EQ(launch(2, "bench allreduce --sizes 4K -n 60 -w 0", "FAULT=flip FAULT_AFTER=30").code,
            1);
}

TEST_F(Bench, MessagesOver2GiBWork) {
  const Outcome run = launch(
      2, "bench bandwidth allreduce allgather --sizes 2200M -n 1 -w 0 --in-place --format json",
      huge_pages);
  if (run.code == 2 && run.err.find(" of memory for ") != std::string::npos)
    GTEST_SKIP() << run.err;
  ASSERT_EXIT_CODE(run, 0);
  ASSERT_EQ(run.results().records.size(), 3);
  for (const Record& record : run.results().records) EXPECT_EQ(record.method->verified, true);
}

TEST_F(Bench, ProvenanceHoldsTheSetUpButNoSecret) {
  const Outcome run = launch(2, "bench barrier -n 1 --out r.json",
                             "NCCL_DEBUG=WARN NCCL_API_TOKEN=hunter2 OTHER=hunter2 SLURM_JOB_ID=7 "
                             "SLURM_CLUSTER_NAME=c SLURM_NNODES=1");
  ASSERT_EXIT_CODE(run, 0);
  const Provenance provenance = saved("r.json").provenance.at(0);
  EXPECT_EQ(provenance.settings.at("NCCL_DEBUG"), "WARN");
  EXPECT_EQ(provenance.slurm, (Facts{{"job_id", "7"}, {"cluster", "c"}, {"nodes", "1"}}));
  EXPECT_THAT(provenance.libraries.at("mpi"), HasSubstr("MPI"));
  EXPECT_THAT(provenance.command, Contains("barrier"));
  EXPECT_THAT(provenance.ranks.at(1).cpus, Not(IsEmpty()));
  EXPECT_THAT(folder.read("r.json"), Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace commgauge::testing
