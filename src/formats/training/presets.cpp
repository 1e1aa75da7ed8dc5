// Well-known models, by the figures of their published configurations.
#include <sstream>

#include <fmt/format.h>
#include "formats/text/words.hpp"
#include "formats/training/training_files.hpp"

namespace commgauge {
namespace {

struct Preset {
  const char* name;
  const char* type;
  int layers;
  int hidden;
  int ffn;
  int heads;
  int kv_heads;
  int vocab;
  const char* more = "";
};

constexpr std::array presets{
    Preset{"llama2-7b", "llama", 32, 4096, 11008, 32, 32, 32000},
    Preset{"llama2-13b", "llama", 40, 5120, 13824, 40, 40, 32000},
    Preset{"llama2-70b", "llama", 80, 8192, 28672, 64, 8, 32000},
    Preset{"llama3-1b", "llama", 16, 2048, 8192, 32, 8, 128256, R"(,"tie_word_embeddings":true)"},
    Preset{"llama3-8b", "llama", 32, 4096, 14336, 32, 8, 128256},
    Preset{"llama3-70b", "llama", 80, 8192, 28672, 64, 8, 128256},
    Preset{"llama3-405b", "llama", 126, 16384, 53248, 128, 8, 128256},
    Preset{"mistral-7b", "mistral", 32, 4096, 14336, 32, 8, 32000, R"(,"sliding_window":4096)"},
    Preset{"mixtral-8x7b", "mixtral", 32, 4096, 14336, 32, 8, 32000, R"(,"num_experts_per_tok":2)"},
    Preset{"mixtral-8x22b", "mixtral", 56, 6144, 16384, 48, 8, 32000,
           R"(,"num_experts_per_tok":2)"},
    Preset{"qwen2.5-7b", "qwen2", 28, 3584, 18944, 28, 4, 152064},
    Preset{"qwen2.5-72b", "qwen2", 80, 8192, 29568, 64, 8, 152064},
    Preset{"qwen3-8b", "qwen3", 36, 4096, 12288, 32, 8, 151936},
    Preset{
        "qwen3-30b-a3b", "qwen3_moe", 48, 2048, 6144, 32, 4, 151936,
        R"(,"head_dim":128,"num_experts":128,"num_experts_per_tok":8,"moe_intermediate_size":768)"},
    Preset{
        "qwen3-235b-a22b", "qwen3_moe", 94, 4096, 12288, 64, 4, 151936,
        R"(,"head_dim":128,"num_experts":128,"num_experts_per_tok":8,"moe_intermediate_size":1536)"},
    Preset{"gpt2", "gpt2", 12, 768, 3072, 12, 12, 50257},
    Preset{"gpt2-xl", "gpt2", 48, 1600, 6400, 25, 25, 50257},
    Preset{"gpt3-175b", "gpt2", 96, 12288, 49152, 96, 96, 50257, R"(,"n_positions":2048)"},
    Preset{"pythia-6.9b", "gpt_neox", 32, 4096, 16384, 32, 32, 50432},
    Preset{"gpt-neox-20b", "gpt_neox", 44, 6144, 24576, 64, 64, 50432},
    Preset{"deepseek-v2-lite", "deepseek_v2", 27, 2048, 10944, 16, 16, 102400,
           R"(,"n_routed_experts":64,"n_shared_experts":2,"num_experts_per_tok":6,)"
           R"("moe_intermediate_size":1408,"first_k_dense_replace":1)"},
    Preset{"deepseek-v2", "deepseek_v2", 60, 5120, 12288, 128, 128, 102400,
           R"(,"n_routed_experts":160,"n_shared_experts":2,"num_experts_per_tok":6,)"
           R"("moe_intermediate_size":1536,"first_k_dense_replace":1,"q_lora_rank":1536)"},
    Preset{"deepseek-v3", "deepseek_v3", 61, 7168, 18432, 128, 128, 129280,
           R"(,"n_routed_experts":256,"n_shared_experts":1,"num_experts_per_tok":8,)"
           R"("moe_intermediate_size":2048,"first_k_dense_replace":3,"q_lora_rank":1536)"}};

constexpr std::string_view latent_attention =
    R"(,"kv_lora_rank":512,"qk_rope_head_dim":64,"qk_nope_head_dim":128,"v_head_dim":128)";

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const Preset& preset : presets) names.emplace_back(preset.name);
  return names;
}

std::optional<ModelShape> preset_called(std::string_view name) {
  std::string wanted = squeezed(name);
  // Llama 3.1 to 3.3 kept the shapes of Llama 3.
  if (begins(name, "llama3.") || begins(name, "llama-3.")) wanted.erase(6, 1);
  const auto* const preset =
      std::ranges::find(presets, wanted, [](const Preset& one) { return squeezed(one.name); });
  if (preset == presets.end()) return std::nullopt;
  std::istringstream config(fmt::format(
      R"({{"model_type":"{}","num_hidden_layers":{},"hidden_size":{},"intermediate_size":{},)"
      R"("num_attention_heads":{},"num_key_value_heads":{},"vocab_size":{}{}{}}})",
      preset->type, preset->layers, preset->hidden, preset->ffn, preset->heads, preset->kv_heads,
      preset->vocab, preset->more, begins(preset->type, "deepseek") ? latent_attention : ""));
  std::vector<std::string> warnings;
  ModelShape model = read_model_config(config, preset->name, warnings);
  model.name = preset->name;
  return model;
}

}  // namespace commgauge
