// The layouts that each training framework can run.
#pragma once

#include "training/job.hpp"

namespace commgauge {

enum class Framework : std::uint8_t { megatron, nanotron, torchtitan };
constexpr auto names_of(Framework /*tag*/) {
  return std::array{"megatron", "nanotron", "torchtitan"};
}

enum class LayoutFeature : std::uint8_t {
  tp_beyond_kv_heads,
  tp_without_sequence_parallelism,
  expert_tp_without_sequence_parallelism,
  expert_parallelism,
  unsharded_dp_with_other_parallelism,
  zero_1,
  zero_2_or_3,
  zero_2_or_3_in_pipeline,
  interleaving,
  over_two_chunks,
  selective_recomputation,
  attention_only_recomputation,  // where the selective kind is another
};

// The first thing that this layout needs and the framework lacks. Nothing if it can run it.
std::optional<LayoutFeature> lack_of(Framework framework, const ModelShape& model,
                                     const ParallelLayout& layout);

}  // namespace commgauge
