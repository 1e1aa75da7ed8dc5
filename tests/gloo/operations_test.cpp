// What is measured over Gloo.
#include <set>

#include "support/ranks.hpp"
#include "support/workloads.hpp"

namespace commgauge::testing {
namespace {

class GlooOperations : public RanksTest {
 protected:
  // The reasons of the rows that were skipped.
  std::set<std::string> verify(int size, const std::string& flags, std::size_t rows) {
    const Results results = measure(size, "bench " + flags);
    EXPECT_EQ(results.records.size(), rows) << flags;
    std::set<std::string> reasons;
    for (const Record& record : results.records) {
      EXPECT_EQ(record.backend, BackendKind::gloo);
      if (record.status != Status::ok) reasons.insert(record.reason.str());
      if (record.status == Status::ok && !has(record.op, trait::sizeless)) {
        EXPECT_EQ(record.method->verified, true);
      }
    }
    return reasons;
  }
};

TEST_F(GlooOperations, EachVerifies) {
  EXPECT_THAT(verify(3, "all --sizes 12,300000 -n 2 --window 3", 33), IsEmpty());
  EXPECT_THAT(verify(5, "all --sizes 1000 -n 2 --window 2 --timing queued -r 4", 17), IsEmpty());
  EXPECT_THAT(verify(4, "all --sizes 16,300000 -n 2 --window 2 --in-place -r 2", 33),
              ElementsAre(HasSubstr("no alltoall in place")));
}

// Gloo cuts these into pieces of 1 MiB, several for each rank.
TEST_F(GlooOperations, LargeReductionsVerify) {
  for (const char* flags : {"", " --in-place"}) {
    EXPECT_THAT(
        verify(
            2,
            std::string("allreduce reduce reduce_scatter --sizes 9000008 -n 1 -w 0 -r all") + flags,
            4),
        IsEmpty());
  }
}

TEST_F(GlooOperations, EveryTypeAndOperatorVerifies) {
  EXPECT_THAT(verify(3, "allreduce reduce_scatter -d all -o all --sizes 5000 -n 1 -w 0", 100),
              ElementsAre(HasSubstr("Gloo has no avg")));
}

TEST_F(GlooOperations, GroupsShareTheConnections) {
  EXPECT_THAT(verify(6, "allreduce alltoall sendrecv --groups 3:2 --sizes 6000 -n 2", 3),
              IsEmpty());
}

TEST_F(GlooOperations, AStepIsReplayed) {
  folder.write("workload.txt", mixed_workload(4096, 1000));
  const Outcome run = ranks(4,
                            "start_all step ../workload.txt --intra 10Gb/s --inter 10Gb/s --replay "
                            "-n 1 --out r.json; codes");
  ASSERT_EQ(run.out, "0 0 0 0 ") << run.err;
  const Results results = saved("h0/r.json");
  ASSERT_THAT(results.records, Not(IsEmpty()));
  for (const Record& record : results.records) {
    EXPECT_EQ(record.backend, BackendKind::gloo);
    EXPECT_EQ(record.method->verified, true);
  }
}

TEST_F(GlooOperations, WhatNeedsMpiSaysSo) {
  for (const char* command : {"messages", "bench allreduce --async", "links --thread-multiple",
                              "bench allreduce --overlap"}) {
    const Outcome run = ranks(2, fmt::format("start_all {}; codes", command));
    EXPECT_EQ(run.out, "2 2 ") << command;
    EXPECT_THAT(folder.read("h0/err"), HasSubstr("needs MPI")) << command;
  }
}

TEST_F(GlooOperations, UnevenCountsVerifyAndPutIsSkipped) {
  folder.write("counts.csv", "0,9,100000\n0,0,0\n0,1,7\n");
  EXPECT_THAT(verify(3, "alltoallv --counts ../counts.csv -n 2", 1), IsEmpty());
  EXPECT_THAT(verify(2, "put incast --sizes 8 -n 1", 2), ElementsAre("Gloo cannot run put"));
}

TEST_F(GlooOperations, CongestionRuns) {
  const Results results = measure(4, "congestion --budget 1 -n 2");
  EXPECT_EQ(results.records.size(), 18);
  for (const Record& record : results.records) EXPECT_EQ(record.method->verified, true);
}

}  // namespace
}  // namespace commgauge::testing
