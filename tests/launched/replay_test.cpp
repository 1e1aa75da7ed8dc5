// The commands that launch more than a sweep: `step --replay`, and --launches.
#include <nlohmann/json.hpp>

#include "support/launched.hpp"
#include "support/workloads.hpp"

namespace commgauge::testing {
namespace {

class Replay : public LaunchedTest {
 protected:
  Replay() { folder.write("w.txt", mixed_workload(4096, 10'000'000)); }

  const std::string step = "step w.txt --replay --intra 5GB/s --inter 5GB/s -n 1 --format json ";
};

TEST_F(Replay, RunsEachGroupAndWaitsOutTheBubble) {
  const Outcome run = launch(8, step + "--out r.json", "RANKS_PER_HOST=2");
  ASSERT_EXIT_CODE(run, 0);
  const nlohmann::json json = nlohmann::json::parse(run.out);
  EXPECT_EQ(json["gpus_per_server"], 2);
  // 240 ms of compute, and a quarter more to fill the second stage.
  EXPECT_GE(json["measured_us"].get<double>(), 298'000);
  std::vector<std::string> ran;
  for (const Record& record : saved("r.json").records) {
    EXPECT_EQ(record.method->verified, true);
    ran.push_back(fmt::format("{} {} {}", name_of(record.op), record.method->stride.value(),
                              record.nodes.value()));
  }
  EXPECT_THAT(ran, UnorderedElementsAre("allreduce 1 1", "allgather 1 1", "reduce_scatter 1 1",
                                        "allreduce 2 2", "sendrecv 4 2", "sendrecv 4 2"));
}

TEST_F(Replay, WrongDataGivesNoTime) {
  const Outcome run = launch(4, step, "FAULT=flip FAULT_CALL=MPI_Allreduce");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("total_us"), Not(HasSubstr("measured_us"))));
  EXPECT_THAT(run.err, HasSubstr("wrong data"));
}

TEST_F(Replay, RefusesWhatTheJobCannotRun) {
  for (const auto& [ranks, flags, cause] : {std::tuple{2, "", "2 GPUs cannot be split"},
                                            {4, "--gpus 8", "4 ranks were launched"},
                                            {4, "--dp-overlap 0.5", "and the overlap flags"},
                                            {4, "--pp-bytes 1T", "the replay needs"}}) {
    const Outcome run = launch(ranks, step + flags);
    ASSERT_EXIT_CODE(run, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST_F(Replay, RunsThePlansBestLayout) {
  const Outcome run =
      launch(4, "plan gpt2 --gpu H100 --batch 4 --seq 16 --pp 2 --tp 2 --replay -n 1 --format json",
             "RANKS_PER_HOST=2");
  ASSERT_EXIT_CODE(run, 0);
  const nlohmann::json json = nlohmann::json::parse(run.out);
  EXPECT_EQ(json["groups"]["pp"]["ranks"], 2);
  EXPECT_GT(json["measured_us"].get<double>(), json["compute_us"].get<double>());
}

using Launches = LaunchedTest;

TEST_F(Launches, AreCollectedInAFileOrAFolder) {
  const std::string bench = "bench latency --sizes 8 -n 20 --np 2 --launches 2 --format osu --out ";
  const Outcome run = shell(fmt::format(
      "set -e; $commgauge {0}all.json; for _ in 1 2; do $commgauge {0}each/; done", bench));
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_EQ(count_in(run.out, "# OSU"), 6);
  EXPECT_EQ(saved("all.json").records.at(1).run, 1);
  EXPECT_EQ(saved("each").provenance.size(), 4);
  const Outcome nested = launch(2, bench + "other.json");
  ASSERT_EXIT_CODE(nested, 2);
  EXPECT_THAT(nested.err, HasSubstr("--launches works only when"));
}

}  // namespace
}  // namespace commgauge::testing
