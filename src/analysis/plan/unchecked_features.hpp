// What an estimate relies on that no published run has checked.
#pragma once

#include "training/job.hpp"

namespace commgauge {

enum class UncheckedFeature : std::uint8_t {
  gpu,
  experts,
  latent_attention,
  grouped_query_attention,
  sliding_window,
  context_parallelism,
  sharding_with_tp_or_pp,  // ZeRO 2 or 3
  memory_savings,          // of ZeRO 2 and 3, interleaving or recomputation
};

std::vector<UncheckedFeature> unchecked_features(const TrainingJob& job,
                                                 const ParallelLayout& layout);

}  // namespace commgauge
