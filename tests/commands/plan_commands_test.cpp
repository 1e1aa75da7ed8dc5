// `plan` as a command. It starts no ranks.
#include <nlohmann/json.hpp>

#include "support/real_data.hpp"

namespace commgauge::testing {
namespace {

class PlanCommands : public ShellTest {
 protected:
  nlohmann::json json_of(const std::string& command) {
    const Outcome run = shell("$commgauge " + command + " --format json");
    EXPECT_EQ(run.code, 0) << run.err;
    return nlohmann::json::parse(run.out);
  }

  const std::string plan = "plan llama3-8b --gpu H100-80GB --gpus 32 --batch 64 --seq 4096 ";
  const std::string links = " --intra 300GB/s --inter 200Gb/s --nics 4 ";
};

TEST_F(PlanCommands, PrintsLayoutsFlagsAndWhatIsUnchecked) {
  const std::string command = "$commgauge " + plan + "--tp 2 --pp 1 --cp 1 --zero 1 --tokens 1T ";
  const Outcome run = shell(command + "--report p.html");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(
      run.out,
      AllOf(ContainsRegex("^Of the [0-9]+ layouts that fit in memory, the fastest is DP 16, TP 2"),
            HasSubstr("GPU hours"), HasSubstr("--tensor-model-parallel-size 2"),
            HasSubstr("grouped-query"), HasSubstr("Assuming 8 NICs"), Not(HasSubstr("zero_stage")),
            Not(HasSubstr("activations"))));
  EXPECT_THAT(shell(command + "--framework nanotron").out,
              AllOf(HasSubstr("zero_stage: 1"), Not(HasSubstr("Megatron"))));
  EXPECT_THAT(shell(command + "--verbose").out,
              AllOf(HasSubstr("zero_stage: 1"), HasSubstr("Megatron"), HasSubstr("activations"),
                    HasSubstr("DP communication")));
  EXPECT_THAT(shell(command + "--format csv").err, HasSubstr("Assuming 8 NICs"));
  EXPECT_THAT(folder.read("p.html"), HasSubstr("llama3-8b"));
}

TEST_F(PlanCommands, ItsWorkloadTakesAsLongInStep) {
  for (const char* pins : {"--tp 8 --pp 1", "--tp 2 --pp 4 --chunks 1", "--tp 1 --pp 1 --zero 3"}) {
    const auto best = json_of(plan + links + pins + " --cp 1 --workload w.txt")["layouts"][0];
    const double us = 1e6 * best["no_overlap_step_s"].get<double>();
    EXPECT_NEAR(json_of("step w.txt" + links)["total_us"].get<double>(), us, 0.05 * us) << pins;
  }
}

TEST_F(PlanCommands, ASlowNicCostsWhatHalfTheNetworkDoes) {
  const std::string pinned = plan + links + "--tp 1 --pp 1 --cp 1 --zero 3 --micro-batch 1 ";
  const auto slow = json_of(pinned + "--slow-nic 50%")["layouts"][0];
  const double healthy = json_of(pinned)["layouts"][0]["step_s"];
  const double halved = json_of(pinned + "--network-scale 0.5")["layouts"][0]["step_s"];
  EXPECT_GT(halved, 1.1 * healthy);
  EXPECT_NEAR(slow["healthy_step_s"].get<double>(), healthy, 1e-4);
  EXPECT_NEAR(slow["step_s"].get<double>(), halved, 0.02 * halved);
}

TEST_F(PlanCommands, TheExamplesFaultIsPricedAsTheOtherRunShowsIt) {
  const std::string step = "step $source/examples/workload.txt --from $source/examples/";
  const double healthy = json_of(step + "healthy.json")["total_us"];
  const auto faulty = json_of(step + "faulty.json");
  EXPECT_NEAR(faulty["fault"]["healthy_us"].get<double>() / healthy, 1, 0.1);
  EXPECT_NEAR(json_of(step + "healthy.json --slow-nic 25%")["total_us"].get<double>() /
                  faulty["total_us"].get<double>(),
              1, 0.1);
}

TEST_F(PlanCommands, ALayoutThatDoesNotFitShowsWhatFillsTheMemory) {
  const Outcome run = shell("$commgauge " + plan + "--dp 32 --zero 0");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("No layout fits"),
                             ContainsRegex("optimizer +96.4 GB +TP, PP, ZeRO 1")));
}

TEST_F(PlanCommands, SaysWhenAFaultChangesTheChoice) {
  const Outcome run = shell(
      "$commgauge plan llama3-70b --gpu H100 --gpus 64 --batch 256 --seq 4096 --slow-nic 20%");
  EXPECT_THAT(run.out, HasSubstr("The fault changes the choice"));
}

TEST_F(PlanCommands, ALinksRateKeepsTheUsualNics) {
  const std::string pinned = plan + "--tp 1 --pp 1 --cp 1 --zero 3 --inter 200Gb/s";
  EXPECT_NEAR(json_of(pinned)["layouts"][0]["step_s"].get<double>(),
              json_of(pinned + " --nics 8 --intra 360GB/s")["layouts"][0]["step_s"].get<double>(),
              1e-3);
}

TEST_F(PlanCommands, TheEmbeddingAndTheLossMayFillUpInterleavedStages) {
  const auto best = json_of(
      "plan llama3-405b --gpu H100 --gpus 8192 --batch 2048 --seq 8192 --tp 8 --pp 16 --chunks 8")
      ["layouts"][0];
  EXPECT_THAT(best["flags"]["megatron"].get<std::string>(),
              HasSubstr("-stage 1 --account-for-embedding-in-pipeline-split"));
}

TEST_F(PlanCommands, OneRunOfASlowSiteCalibratesItAndAWrongUnitIsDoubted) {
  const auto with_step = [&](const char* time) {
    folder.write(
        "runs.csv",
        fmt::format("layers,hidden,ffn,heads,kv_heads,vocab,gated,tied,seq,gpu,nodes,gpus_per_node,"
                    "dp,tp,pp,micro_batch,global_batch,zero,recompute,step_s\n"
                    "16,2048,8192,32,32,131072,true,true,4096,H100,1,8,8,1,1,1,256,0,none,{}\n",
                    time));
    return "plan --calibrate runs.csv --score runs.csv";
  };
  for (const char* time : {"2", "9"})
    EXPECT_LT(json_of(with_step(time))["score"]["median_error"].get<double>(), 0.05);
  EXPECT_THAT(shell("$commgauge " + std::string(with_step("3300"))).err,
              HasSubstr("Check that step_s is in seconds"));
}

TEST_F(PlanCommands, BadRequestsExitTwoAndNameTheFlag) {
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"plan llama3-8b --gpus 8 --batch 8 --seq 8", "--gpu"},
           {"plan llama3-8b --gpu Z9 --gpus 8 --batch 8 --seq 8", "H100-80GB"},
           {"plan llama9 --gpu H100 --gpus 8 --batch 8 --seq 8", "llama3-8b"},
           {plan + "--tp 3", "--tp 3"},
           {plan + "--ep 2", "--ep"},
           {plan + "--slow-nic 0%", "--slow-nic"},
           {plan + "--calibrate none.csv", "none.csv"}}) {
    const Outcome run = shell("$commgauge " + command);
    ASSERT_EXIT_CODE(run, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST_F(RealData, TrainingRunsOfOneShapePredictAnother) {
  const Outcome run = shell(with_data(R"(cd "$data/training"
    $commgauge plan --from ultrascale-collectives.csv --format json \
      --calibrate <(grep -v ^8B ultrascale-runs.csv) --score <(grep -v ^1B ultrascale-runs.csv))"));
  ASSERT_EXIT_CODE(run, 0);
  const auto score = nlohmann::json::parse(run.out)["score"];
  EXPECT_LT(score["median_error"].get<double>(), 0.1);
  EXPECT_GT(score["rank_correlation"].get<double>(), 0.9);
  EXPECT_GT(score["fits_right"].get<double>(), 0.9);
}

}  // namespace
}  // namespace commgauge::testing
