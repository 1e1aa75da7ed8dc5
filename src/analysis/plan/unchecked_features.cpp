#include "analysis/plan/unchecked_features.hpp"

#include <utility>

namespace commgauge {

std::vector<UncheckedFeature> unchecked_features(const TrainingJob& job,
                                                 const ParallelLayout& layout) {
  using enum UncheckedFeature;
  const ModelShape& model = job.model;
  const bool is_checked_gpu =
      job.gpu.name == "H100-80GB" || job.gpu.name == "A100-80GB" || job.gpu.name == "A100-40GB";
  std::vector<UncheckedFeature> features;
  for (const auto& [feature, is_used] :
       {std::pair(gpu, !is_checked_gpu),
        {experts, model.moe_layers > 0},
        {latent_attention, model.kv_rank > 0},
        {grouped_query_attention, model.kv_heads < model.heads},
        {sliding_window, model.window > 0 && model.window < job.seq},
        {context_parallelism, layout.cp > 1},
        {sharding_with_tp_or_pp, layout.zero >= 2 && layout.tp * layout.pp > 1},
        {memory_savings,
         layout.zero >= 2 || layout.chunks > 1 || layout.recompute != Recompute::none}}) {
    if (is_used) features.push_back(feature);
  }
  return features;
}

}  // namespace commgauge
