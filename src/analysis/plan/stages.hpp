// What one GPU holds and does for a micro-batch, before any of it is priced.
#pragma once

#include "analysis/plan/tuning.hpp"
#include "training/job.hpp"

namespace commgauge {

// On one GPU. A layer is the mean of the model's, where some have experts.
struct LayerWork {
  double tokens = 0;
  double dense_parameters = 0;
  double expert_parameters = 0;
  double matmul_us = 0;  // forward and backward, with what is recomputed
  double attention_us = 0;
  double elementwise_us = 0;
  double host_us = 0;
  double kept_bytes = 0;     // until the backward pass
  double working_bytes = 0;  // while it runs

  [[nodiscard]] double gpu_us() const { return matmul_us + attention_us + elementwise_us; }
};

// The layers of each stage. All but the last have `most` or one fewer.
struct StageSplit {
  int stages = 1;
  int others = 0;  // in all stages but the last
  int last = 0;

  [[nodiscard]] int of(int stage) const;
  [[nodiscard]] int most() const { return stages == 1 ? 0 : (others + stages - 2) / (stages - 1); }
};

struct Stages {
  LayerWork layer;
  LayerWork head;  // the output layer and the loss
  StageSplit split;
  int micro_batches = 1;
  double gradient_bytes = 0;  // that are held for each parameter
};

Stages stages_of(const TrainingJob& job, const ParallelLayout& layout, const Tuning& tuning);

// The parameters of one GPU of a stage: those that all of its data-parallel group has, and its
// experts'.
struct StageParameters {
  double dense = 0;
  double expert = 0;
};
StageParameters parameters_in(const TrainingJob& job, const Stages& stages, int stage);

}  // namespace commgauge
