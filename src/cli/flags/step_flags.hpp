// What `step` and `step --replay` share.
#pragma once

#include "cli/flags/cost_flags.hpp"
#include "commgauge/training.hpp"

namespace commgauge::cli {

enum class StepModel : std::uint8_t { commgauge, simai };
constexpr auto names_of(StepModel /*tag*/) { return std::array{"commgauge", "simai"}; }

struct StepPrediction {
  Workload workload;
  StepTime time;
  std::optional<BackendKind> backend;  // of the measurements behind it
  std::optional<MemoryKind> memory;
};

struct StepFlags {
  void declare(Flags& flags);
  void validate() const;
  // Reads the files, and prints the warnings.
  [[nodiscard]] StepPrediction predict() const;
  void print(const StepPrediction& prediction, Format format) const;

  std::string workload;
  JobSizes sizes;
  std::optional<int> gpus_per_server;
  std::optional<PipelineSchedule> schedule;
  ByGroup<std::optional<double>> overlap;
  StepModel model = StepModel::commgauge;
  std::optional<std::string> bus_table;
  std::optional<std::string> report;
  std::vector<std::string> fault_inputs;
  CostFlags costs;
  bool replay = false;
};

}  // namespace commgauge::cli
