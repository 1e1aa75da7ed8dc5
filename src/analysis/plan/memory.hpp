// What fills the memory of the fullest GPU.
#pragma once

#include "analysis/plan/stages.hpp"

namespace commgauge {

// In bytes.
struct MemoryUse {
  int stage = 0;
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double activations = 0;
  double logits = 0;
  double usable = 0;

  [[nodiscard]] double total() const {
    return weights + gradients + optimizer + activations + logits;
  }
  [[nodiscard]] bool fits() const { return total() <= usable; }
};

MemoryUse memory_of(const TrainingJob& job, const ParallelLayout& layout, const Stages& stages);
MemoryUse memory_of_stage(const TrainingJob& job, const ParallelLayout& layout,
                          const Stages& stages, int stage);

}  // namespace commgauge
