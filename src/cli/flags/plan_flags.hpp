// What `plan` and `plan --replay` share.
#pragma once

#include "cli/flags/job_flags.hpp"
#include "report/plan.hpp"

namespace commgauge::cli {

class PlanFlags final : public JobFlags {
 public:
  void declare(Flags& flags) override;
  void validate() const override;
  // The best layout, as `step` would take its workload.
  [[nodiscard]] StepPrediction predict() const override;
  [[nodiscard]] int run(const OutputOptions& output) const override;

 private:
  struct Inputs;

  void declare_pins(Flags& flags);
  [[nodiscard]] Inputs read() const;
  void learn(Inputs& inputs) const;
  [[nodiscard]] PlanReport search(Inputs& inputs) const;
  [[nodiscard]] int plan(const OutputOptions& output) const;
  [[nodiscard]] int score(Format format) const;

  std::string model_;
  std::optional<std::string> gpu_;
  std::optional<int> batch_;
  std::optional<int> seq_;
  std::optional<int> top_;
  std::optional<double> tokens_;
  Pins pins_;
  bool has_no_flash_ = false;
  bool has_no_sequence_parallel_ = false;
  std::optional<OutputFile> workload_;
  std::optional<std::string> calibrate_;
  std::optional<std::string> score_;
};

}  // namespace commgauge::cli
