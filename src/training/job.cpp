#include "training/job.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace commgauge {

std::string contradiction_in(const ModelShape& model) {
  if (std::min({model.layers, model.hidden, model.heads, model.kv_heads, model.vocab}) < 1 ||
      (model.ffn < 1 && model.moe_layers < model.layers))
    return "the model's layers, hidden size, FFN size, attention heads and vocabulary must all be "
           "above 0";
  if (model.layers > most_layers)
    return fmt::format("a model may have at most {} layers", most_layers);
  if (model.key_size() < 1) return "the model has more attention heads than its hidden size";
  if (model.kv_heads > model.heads)
    return "the model has more key-value heads than attention heads";
  if (model.moe_layers > model.layers)
    return "the model has more expert layers than it has layers in all";
  if (model.kv_rank > 0 && model.rope_dim > model.key_size())
    return "the model's rotary (RoPE) dimension is larger than its attention heads";
  if (model.moe_layers > 0 && (model.expert_ffn < 1 || model.experts_per_token < 1 ||
                               model.experts_per_token > model.experts))
    return "the model's experts need an FFN size above 0, and the experts per token must be "
           "between 1 and the number of experts";
  return "";
}

std::string contradiction_in(const TrainingJob& job, const ParallelLayout& layout) {
  for (const auto& [name, count] : {std::pair("nodes", job.nodes),
                                    {"gpus_per_node", job.gpus_per_node},
                                    {"seq", job.seq},
                                    {"global_batch", job.global_batch},
                                    {"dp", layout.dp},
                                    {"tp", layout.tp},
                                    {"pp", layout.pp},
                                    {"cp", layout.cp},
                                    {"ep", layout.ep},
                                    {"micro_batch", layout.micro_batch},
                                    {"chunks", layout.chunks}}) {
    if (count < 1) return fmt::format("{} must be above 0", name);
  }
  const double gpus = static_cast<double>(job.nodes) * job.gpus_per_node;
  if (gpus > most_job_gpus) return fmt::format("a job may have at most {} GPUs", most_job_gpus);
  if (static_cast<double>(layout.dp) * layout.cp * layout.tp * layout.pp != gpus)
    return fmt::format("dp x tp x pp{} does not equal the job's {} GPUs",
                       layout.cp > 1 ? " x cp" : "", gpus);
  if (layout.dp * layout.cp % layout.ep != 0) return "ep does not divide dp x cp";
  if (static_cast<double>(layout.dp) * layout.micro_batch > job.global_batch)
    return "dp x micro_batch is more than global_batch";
  if (layout.zero > 3) return "zero must be from 0 to 3";
  if (layout.grad_bytes < 1 || layout.grad_bytes > 4) return "grad_bytes must be from 1 to 4";
  return contradiction_in(job.model);
}

}  // namespace commgauge
