// Tries every layout that a job allows.
#pragma once

#include "analysis/plan/estimate.hpp"
#include "analysis/plan/frameworks.hpp"

namespace commgauge {

// What is set is not searched.
struct Pins {
  std::optional<int> dp;
  std::optional<int> tp;
  std::optional<int> pp;
  std::optional<int> cp;
  std::optional<int> ep;
  std::optional<int> micro_batch;
  std::optional<int> zero;
  std::optional<int> chunks;
  std::optional<PipelineSchedule> schedule;
  std::optional<Recompute> recompute;
  std::optional<Framework> framework;
  ParallelLayout rest;  // its sequence_parallel, flash and grad_bytes
};

struct Plan {
  TrainingJob job;
  std::vector<LayoutEstimate>
      layouts;  // the fastest that fit; if none does, the one that comes nearest
  std::size_t tried = 0;
  std::size_t fitting = 0;
};

// The best of each way to cut the GPUs comes before any second best. Throws InputError, naming the
// flag, if the pins allow no layout.
Plan search_layouts(const TrainingJob& job, const Pins& pins, const Estimator& estimator,
                    std::size_t most);

}  // namespace commgauge
