// The time of one layout's step.
#pragma once

#include "analysis/plan/memory.hpp"
#include "analysis/plan/prices.hpp"
#include "commgauge/training.hpp"

namespace commgauge {

struct Conditions {
  Tuning tuning = usual_tuning;
  ByGroup<std::optional<double>> overlap;  // where the user knows better
  double network_scale = 1;
  std::optional<NetworkFault> fault;
};

struct LayoutEstimate {
  ParallelLayout layout;
  StepTime time;
  MemoryUse memory;
  StageSplit split;
};

class Estimator {
 public:
  Estimator(Prices& prices, Conditions conditions)
      : prices_(prices), conditions_(std::move(conditions)) {}

  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  [[nodiscard]] double step_us(const TrainingJob& job, const ParallelLayout& layout,
                               const Stages& stages) const;
  // With its operations, its warnings and the answers to the what-ifs.
  [[nodiscard]] LayoutEstimate estimate(const TrainingJob& job, const ParallelLayout& layout) const;

 private:
  Prices& prices_;
  Conditions conditions_;
};

double tokens_per_s(const TrainingJob& job, const StepTime& time);
// The share of the GPUs' peak that goes into flops_per_token().
double mfu_of(const TrainingJob& job, const StepTime& time);

}  // namespace commgauge
