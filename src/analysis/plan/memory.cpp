#include "analysis/plan/memory.hpp"

#include <algorithm>

namespace commgauge {
namespace {

// Adam's two moments and the weights, at 32 bits.
constexpr double optimizer_bytes = 12;
// The rest goes to the driver, to NCCL's buffers and to the gaps between tensors.
constexpr double usable_share = 0.92;
constexpr double unusable_bytes = 2e9;

}  // namespace

MemoryUse memory_of_stage(const TrainingJob& job, const ParallelLayout& layout,
                          const Stages& stages, int stage) {
  const auto [dense, expert] = parameters_in(job, stages, stage);
  const double replicas = layout.dp * layout.cp;
  const auto held = [&, dense = dense, expert = expert](int from_zero) {
    return layout.zero >= from_zero ? (dense + expert * layout.ep) / replicas : dense + expert;
  };
  const LayerWork& layer = stages.layer;
  // What is sharded is whole for the layer that runs, and for the next.
  const double in_use = replicas == 1
                            ? 0
                            : 2 * std::max(layer.dense_parameters + layer.expert_parameters,
                                           stages.head.dense_parameters / 2);
  const double pp = layout.pp;
  const double waiting =
      layout.chunks == 1 ? pp - stage
                         : ((pp - stage - 1) * 2 + (layout.chunks - 1) * pp + 1) / layout.chunks;
  return {.stage = stage,
          .weights = 2 * (held(3) + (layout.zero == 3 ? in_use : 0)),
          .gradients = stages.gradient_bytes * (held(2) + (layout.zero >= 2 ? in_use / 2 : 0)),
          .optimizer = optimizer_bytes * held(1),
          .activations = std::min<double>(waiting, stages.micro_batches) * stages.split.of(stage) *
                             layer.kept_bytes +
                         layer.working_bytes,
          .logits = stage == layout.pp - 1 ? stages.head.working_bytes : 0,
          .usable = job.gpu.memory_GiB * 0x1p30 * usable_share - unusable_bytes};
}

MemoryUse memory_of(const TrainingJob& job, const ParallelLayout& layout, const Stages& stages) {
  MemoryUse fullest = memory_of_stage(job, layout, stages, 0);
  if (layout.pp == 1) return fullest;
  const int first_with_more = layout.pp - 1 - stages.split.others % (layout.pp - 1);
  for (const int stage : {first_with_more, layout.pp - 1}) {
    const MemoryUse use = memory_of_stage(job, layout, stages, stage);
    if (use.total() > fullest.total()) fullest = use;
  }
  return fullest;
}

}  // namespace commgauge
