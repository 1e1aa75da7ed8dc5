// Hugging Face's config.json. A family's defaults and biases are those of its class in
// Transformers.
#include <filesystem>

#include "formats/text/words.hpp"
#include "formats/training/settings.hpp"
#include "formats/training/training_files.hpp"

namespace commgauge {
namespace {

constexpr std::array model_types{"llama",     "mistral",     "mixtral",    "qwen", "qwen2",
                                 "qwen2_moe", "qwen3",       "qwen3_moe",  "gpt2", "gpt_neox",
                                 "deepseek",  "deepseek_v2", "deepseek_v3"};

std::string type_of(const Settings& config) {
  const Json& classes = config.at("architectures");
  const std::string architecture = classes.is_array() && !classes.empty() && classes[0].is_string()
                                       ? squeezed(classes[0].get<std::string>())
                                       : "";
  const std::string named =
      config.at("model_type").is_string() ? config.at("model_type").get<std::string>() : "";
  for (const std::string_view type : model_types) {
    if (named == type) return std::string(type);
  }
  // Models that reuse a family's class often have a type of their own.
  for (const std::string_view type : model_types) {
    if (architecture == squeezed(type) + "forcausallm" ||
        architecture == squeezed(type) + "lmheadmodel")
      return std::string(type);
  }
  std::string known;
  for (const std::string_view type : model_types)
    known.append(known.empty() ? "" : ", ").append(type);
  config.refuse("model_type", fmt::format("{} is not supported; it must be one of {}",
                                          named.empty() ? "is missing, so the model"
                                                        : fmt::format("'{:.40}'", named),
                                          known));
}

void refuse_other_shapes(const Settings& config) {
  for (const char* key : {"vision_config", "audio_config", "text_config", "index_topk",
                          "is_encoder_decoder", "add_cross_attention", "block_configs"}) {
    const Json& value = config.at(key);
    if (!value.is_null() && value != false)
      config.refuse(key, "is set, but plan supports only plain decoder models");
  }
  for (const Json& type : config.at("layer_types")) {
    if (type != "full_attention" && type != "sliding_attention")
      config.refuse("layer_types", "has layers other than attention, which plan does not support");
  }
}

void read_experts(const Settings& config, const std::string& type, ModelShape& model) {
  const bool is_deepseek = type.starts_with("deepseek");
  model.experts = config.count({"num_local_experts", "num_experts", "n_routed_experts"})
                      .value_or(type == "mixtral" ? 8 : 0);
  if (model.experts == 0 && !type.ends_with("_moe")) return;
  if (type != "mixtral" && !is_deepseek && !type.ends_with("_moe"))
    config.refuse(
        config.count({"num_local_experts"}) ? "num_local_experts"
        : config.count({"num_experts"})     ? "num_experts"
                                            : "n_routed_experts",
        fmt::format(
            "is set, but {} models have no experts, so plan cannot tell how this model is built",
            type));
  if (model.experts == 0) model.experts = config.needed({"num_experts"});
  model.experts_per_token = config.needed({"num_experts_per_tok"});
  model.expert_ffn = type == "mixtral" ? model.ffn : config.needed({"moe_intermediate_size"});
  const double shared =
      is_deepseek
          ? static_cast<double>(config.count({"n_shared_experts"}).value_or(0)) * model.expert_ffn
          : config.count({"shared_expert_intermediate_size"}).value_or(0);
  if (shared > 1 << 24) config.refuse("n_shared_experts", "is too large");
  model.shared_ffn = static_cast<int>(shared);
  const int every =
      std::max(config.count({"moe_layer_freq", "decoder_sparse_step"}).value_or(1), 1);
  const int first = config.count({"first_k_dense_replace"}).value_or(0);
  const Json& dense = config.at("mlp_only_layers");
  for (int layer = first; layer < std::min(model.layers, most_layers); ++layer) {
    const bool is_listed = std::find(dense.begin(), dense.end(), layer) != dense.end();
    if (!is_listed && (layer + (is_deepseek ? 0 : 1)) % every == 0) ++model.moe_layers;
  }
}

void read_attention(const Settings& config, const std::string& type, ModelShape& model) {
  model.kv_heads = config.count({"num_key_value_heads"})
                       .value_or(type == "mistral" || type == "mixtral" ? std::min(8, model.heads)
                                                                        : model.heads);
  model.head_dim = config.count({"head_dim", "kv_channels"}).value_or(type == "qwen3" ? 128 : 0);
  if (model.head_dim == 0 && model.hidden % model.heads != 0 && !config.count({"kv_lora_rank"}))
    config.refuse("num_attention_heads", "does not divide the hidden size; add head_dim");
  if (model.kv_heads == 0 || model.heads % model.kv_heads != 0)
    config.refuse("num_key_value_heads", "does not divide the number of attention heads");
  // Qwen's window is off unless it is asked for, and then only in the later layers.
  if (type == "mistral" || type == "mixtral")
    model.window = config.count({"sliding_window"}).value_or(0);
  if (!type.starts_with("deepseek_v")) return;
  model.kv_rank = config.needed({"kv_lora_rank"});
  model.q_rank = config.count({"q_lora_rank"}).value_or(0);
  model.rope_dim = config.needed({"qk_rope_head_dim"});
  model.head_dim = config.needed({"qk_nope_head_dim"}) + model.rope_dim;
  model.value_dim = config.needed({"v_head_dim"});
}

double biases_and_norms(const Settings& config, const std::string& type, const ModelShape& model) {
  const bool is_gpt = type.starts_with("gpt");
  const double hidden = model.hidden;
  const double norm = is_gpt ? 2 * hidden : hidden;
  const double qkv = (model.heads + 2.0 * model.kv_heads) * model.key_size();
  double each = 2 * norm + model.q_rank + model.kv_rank;
  if (type == "qwen" || type.starts_with("qwen2")) {
    each += qkv;
  } else if (config.flag("attention_bias").value_or(is_gpt)) {
    each += qkv + hidden;
  }
  if (config.flag("mlp_bias").value_or(is_gpt))
    each += model.ffn * (model.gated ? 2.0 : 1.0) + hidden;
  if (type.starts_with("qwen3")) each += 2.0 * model.key_size();
  const double gates = type == "qwen2_moe" ? hidden : type == "deepseek_v3" ? model.experts : 0;
  return each * model.layers + gates * model.moe_layers + norm;
}

}  // namespace

ModelShape read_model_config(std::istream& in, const std::string& name,
                             std::vector<std::string>& warnings) {
  const Settings config(in, name);
  refuse_other_shapes(config);
  const std::string type = type_of(config);
  const std::filesystem::path path(name);
  ModelShape model{
      .name = (path.filename() == "config.json" && path.parent_path().filename().string().size() > 2
                   ? path.parent_path().filename()
                   : path.stem())
                  .string(),
      .layers = config.needed({"num_hidden_layers", "n_layer"}),
      .hidden = config.needed({"hidden_size", "n_embd"}),
      .heads = config.needed({"num_attention_heads", "n_head"}),
      .vocab = config.needed({"vocab_size"}),
      .gated = !type.starts_with("gpt"),
      .tied = config.flag("tie_word_embeddings").value_or(type == "gpt2")};
  // The first Qwen counts both halves of its gate.
  model.ffn = type == "gpt2" ? config.count({"n_inner"}).value_or(4 * model.hidden)
                             : config.needed({"intermediate_size"}) / (type == "qwen" ? 2 : 1);
  if (type == "gpt2") model.positions = config.count({"n_positions", "n_ctx"}).value_or(1024);
  read_attention(config, type, model);
  read_experts(config, type, model);
  if (const std::string why = contradiction_in(model); !why.empty())
    throw InputError(fmt::format("{}: {}", name, why));
  model.other_parameters = biases_and_norms(config, type, model);
  if (config.count({"num_nextn_predict_layers"}) > 0)
    warnings.emplace_back(
        "num_nextn_predict_layers is ignored, so the time and memory of multi-token prediction are "
        "not counted.");
  if (config.flag("use_sliding_window") == true)
    warnings.emplace_back("use_sliding_window is ignored. Assuming full attention in every layer.");
  return model;
}

}  // namespace commgauge
