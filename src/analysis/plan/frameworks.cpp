#include "analysis/plan/frameworks.hpp"

namespace commgauge {

std::optional<LayoutFeature> lack_of(Framework framework, const ModelShape& model,
                                     const ParallelLayout& layout) {
  using enum LayoutFeature;
  const bool has_replicas = layout.dp * layout.cp > 1;
  const bool has_plain_tp = layout.tp > 1 && !layout.sequence_parallel;
  if (framework != Framework::megatron && layout.tp > model.kv_heads) return tp_beyond_kv_heads;
  switch (framework) {
    case Framework::megatron:
      if (model.moe_layers > 0 && has_plain_tp) return expert_tp_without_sequence_parallelism;
      if (layout.zero > 1 && layout.pp > 1) return zero_2_or_3_in_pipeline;
      break;
    case Framework::nanotron:
      if (layout.ep > 1) return expert_parallelism;
      if (layout.zero > 1) return zero_2_or_3;
      if (layout.chunks > 1) return interleaving;
      if (layout.recompute == Recompute::selective) return selective_recomputation;
      break;
    case Framework::torchtitan:
      if (layout.zero == 1 && has_replicas) return zero_1;
      if (layout.recompute == Recompute::selective) return attention_only_recomputation;
      if (layout.chunks > 2) return over_two_chunks;
      if (layout.zero == 0 && has_replicas && layout.tp * layout.pp * layout.cp * layout.ep > 1)
        return unsharded_dp_with_other_parallelism;
      if (has_plain_tp) return tp_without_sequence_parallelism;
      break;
  }
  return std::nullopt;
}

}  // namespace commgauge
