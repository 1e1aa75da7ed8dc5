// Models' shapes, GPUs and tables of runs, as their files give them.
#include <random>

#include "formats/training/training_files.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

ModelShape config_in(const std::string& json) {
  std::istringstream in(json);
  std::vector<std::string> warnings;
  return read_model_config(in, "config.json", warnings);
}

const std::string small_llama =
    R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 64, "num_attention_heads": 4, )"
    R"("intermediate_size": 128, "vocab_size": 100)";

TEST(ModelShape, PresetsHaveThePublishedCounts) {
  for (const auto& [name, count] : std::vector<std::pair<std::string, double>>{
           {"llama2-7b", 6'738'415'616},         {"llama2-13b", 13'015'864'320},
           {"llama2-70b", 68'976'648'192},       {"llama3-1b", 1'235'814'400},
           {"llama3-8b", 8'030'261'248},         {"llama3-70b", 70'553'706'496},
           {"llama3-405b", 405'853'388'800},     {"mistral-7b", 7'241'732'096},
           {"mixtral-8x7b", 46'702'792'704},     {"mixtral-8x22b", 140'620'634'112},
           {"qwen2.5-7b", 7'615'616'512},        {"qwen2.5-72b", 72'706'203'648},
           {"qwen3-8b", 8'190'735'360},          {"qwen3-30b-a3b", 30'532'122'624},
           {"qwen3-235b-a22b", 235'093'634'560}, {"gpt2", 124'439'808},
           {"gpt2-xl", 1'557'611'200},           {"gpt-neox-20b", 20'554'567'680},
           {"pythia-6.9b", 6'857'302'016},       {"deepseek-v2-lite", 15'706'484'224},
           {"deepseek-v2", 235'741'434'880},     {"deepseek-v3", 671'026'419'200}}) {
    EXPECT_NEAR(parameters_of(preset_called(name).value()), count, 0.5) << name;
  }
  EXPECT_NEAR(active_parameters_of(preset_called("mixtral-8x7b").value()), 12.9e9, 0.05e9);
}

TEST(ModelShape, NullsAndUnknownKeysChangeNothing) {
  EXPECT_EQ(
      config_in(
          small_llama +
          R"(, "head_dim": null, "num_key_value_heads": null, "rope_scaling": {"factor": 8.0}})"),
      config_in(small_llama + "}"));
}

TEST(ModelShape, WhatCannotBePricedIsRefusedByItsKey) {
  for (const auto& [json, key] : std::vector<std::pair<std::string, std::string>>{
           {R"({"model_type": "mamba"})", "model_type"},
           {R"({"model_type": "llama"})", "num_hidden_layers"},
           {small_llama + R"(, "vision_config": {}})", "vision_config"},
           {small_llama + R"(, "layer_types": ["linear_attention"]})", "layer_types"},
           {small_llama + R"(, "num_experts": 8})", "num_experts"},
           {small_llama + R"(, "num_key_value_heads": 3})", "num_key_value_heads"},
           {small_llama + R"(, "head_dim": -4})", "head_dim"},
           {small_llama + R"(, "head_dim": 1e30})", "head_dim"},
           {small_llama, "config.json"}}) {
    EXPECT_THAT(refusal_of([&json = json] { config_in(json); }),
                AllOf(HasSubstr("config.json"), HasSubstr(key)));
  }
}

TEST(ModelShape, AnyDamageGivesAShapeOrARefusal) {
  std::mt19937 random(1);
  constexpr std::string_view letters = "0123456789-.e\"{}[],:n";
  int shapes = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string json = small_llama + "}";
    json[random() % json.size()] = letters[random() % letters.size()];
    refusal_of([&] {
      EXPECT_GT(parameters_of(config_in(json)), 0) << json;
      ++shapes;
    });
  }
  EXPECT_GT(shapes, 20);
}

TEST(GpuTypes, AreFoundAsDriversSpellThem) {
  EXPECT_EQ(gpu_called("NVIDIA A100-SXM4-80GB").value().name, "A100-80GB");
  EXPECT_EQ(gpu_called("h100").value().name, "H100-80GB");
  EXPECT_FALSE(gpu_called("Z9"));
  EXPECT_THAT(refusal_of([] { gpu_called("A100"); }), AllOf(HasSubstr("40GB"), HasSubstr("80GB")));
}

TEST(GpuTypes, AUsersOwnTakesTheRestFromItsBase) {
  const auto gpu_in = [](const std::string& json) {
    std::istringstream in(json);
    return read_gpu(in, "own.json");
  };
  const GpuType own = gpu_in(R"({"name": "mine", "base": "H100", "memory_GiB": 94})");
  EXPECT_EQ(own.memory_GiB, 94);
  EXPECT_EQ(own.tflops, gpu_called("H100").value().tflops);
  EXPECT_THAT(refusal_of([&] { gpu_in(R"({"name": "mine", "memory_GiB": 94})"); }),
              HasSubstr("tflops"));
  EXPECT_THAT(refusal_of([&] { gpu_in(R"({"base": "H100", "tflop": 9})"); }), HasSubstr("tflop"));
}

const std::string run_columns =
    "layers,hidden,ffn,heads,kv_heads,vocab,gated,tied,seq,gpu,nodes,gpus_per_node,dp,tp,pp,"
    "micro_batch,global_batch,zero,recompute,step_s\n";

std::vector<TrainingRun> runs_in(const std::string& csv) {
  std::istringstream in(csv);
  return read_runs(in, "runs.csv", {}).runs;
}

TEST(RunTable, ASpreadsheetsFormGivesTheSameRuns) {
  std::string csv = "Our runs\r\n\r\n" + run_columns +
                    "2,64,128,4,4,100,TRUE,False,128,h100,1,8,4,2,1,1,16,1,Full,1.5\r\n";
  std::ranges::replace(csv, ',', ';');
  const TrainingRun run = runs_in(csv).at(0);
  EXPECT_EQ(std::tuple(run.job.model.gated, run.layout.tp, run.layout.recompute, run.step_s),
            std::tuple(true, 2, Recompute::full, std::optional(1.5)));
}

TEST(RunTable, ABadRowIsNamed) {
  for (const auto& [row, cause] :
       {std::pair("2,64,128,4,4,100,true,false,128,H100,1,8,4,4,1,1,16,1,none,1", "GPUs"),
        {"2,64,128,4,4,100,true,false,128,Z9,1,8,4,2,1,1,16,1,none,1", "Z9"},
        {"2,64,128,4,4,100,true,false,128,H100,1,8,4,2,1,1,16,1,none,-1", "step_s"},
        {"2,64,128,4,4,100,true,false,128,H100,1,8,4,2,1,0,16,1,none,1", "micro_batch"}}) {
    EXPECT_THAT(refusal_of([&row = row] { runs_in(run_columns + row); }),
                AllOf(HasSubstr("runs.csv, line 2"), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace commgauge::testing
