#include "training/job.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace commgauge {

std::string contradiction_in(const ModelShape& model) {
  if (std::min({model.layers, model.hidden, model.heads, model.kv_heads, model.vocab}) < 1 ||
      (model.ffn < 1 && model.moe_layers < model.layers))
    return "its layers, hidden size, FFN, heads and vocabulary must be above 0";
  if (model.layers > most_layers) return fmt::format("it may have {} layers", most_layers);
  if (model.key_size() < 1) return "it has more heads than its hidden size";
  if (model.kv_heads > model.heads) return "it has more heads for keys than for queries";
  if (model.moe_layers > model.layers) return "it has more layers of experts than layers";
  if (model.kv_rank > 0 && model.rope_dim > model.key_size())
    return "its rotary part is larger than a head";
  if (model.moe_layers > 0 && (model.expert_ffn < 1 || model.experts_per_token < 1 ||
                               model.experts_per_token > model.experts))
    return "its experts need a size, and a token must meet from one of them to all";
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
  if (gpus > most_job_gpus) return fmt::format("it may have {} GPUs", most_job_gpus);
  if (static_cast<double>(layout.dp) * layout.cp * layout.tp * layout.pp != gpus)
    return fmt::format("dp x tp x pp{} is not its {} GPUs", layout.cp > 1 ? " x cp" : "", gpus);
  if (layout.dp * layout.cp % layout.ep != 0) return "ep does not divide dp x cp";
  if (static_cast<double>(layout.dp) * layout.micro_batch > job.global_batch)
    return "dp x micro_batch is more than global_batch";
  if (layout.zero > 3) return "zero is 0 to 3";
  if (layout.grad_bytes < 1 || layout.grad_bytes > 4) return "grad_bytes is 1 to 4";
  return contradiction_in(job.model);
}

}  // namespace commgauge
