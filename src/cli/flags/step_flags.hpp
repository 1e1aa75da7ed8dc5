// What `step` and `step --replay` share.
#pragma once

#include "cli/flags/job_flags.hpp"

namespace commgauge::cli {

enum class StepModel : std::uint8_t { commgauge, simai };
constexpr auto names_of(StepModel /*tag*/) { return std::array{"commgauge", "simai"}; }

class StepFlags final : public JobFlags {
 public:
  void declare(Flags& flags) override;
  void validate() const override;
  [[nodiscard]] StepPrediction predict() const override;
  [[nodiscard]] int run(const OutputOptions& output) const override;

 private:
  [[nodiscard]] ByGroup<double> overlaps() const;
  [[nodiscard]] JobSizes sizes() const;
  void predict_as_simai(StepPrediction& prediction) const;
  void predict_from_costs(StepPrediction& prediction) const;

  std::string workload_;
  JobSizes sizes_;
  std::optional<PipelineSchedule> schedule_;
  StepModel model_ = StepModel::commgauge;
  std::optional<std::string> bus_table_;
};

}  // namespace commgauge::cli
