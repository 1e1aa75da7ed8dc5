// What `step` and `plan` share, with or without --replay: the network, its what-ifs, and the page.
#pragma once

#include "cli/flags/cost_flags.hpp"
#include "commgauge/training.hpp"

namespace commgauge::cli {

struct StepPrediction {
  Workload workload;
  StepTime time;
  std::optional<BackendKind> backend;  // of the measurements behind it
  std::optional<MemoryKind> memory;
  std::vector<std::string> input_warnings;

  // Those of the inputs, and then those of the step.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

// The measurements without their fault, and the fault that a step is to have.
struct Network {
  CostModel model;
  std::optional<NetworkFault> fault;
  std::optional<int> per_server;  // as the user gave it, or as it was measured
  std::vector<std::string> warnings;
  bool is_of_host_memory = false;  // the measurements say that no GPU took part
};

class JobFlags {
 public:
  virtual ~JobFlags() = default;
  virtual void declare(Flags& flags) = 0;
  virtual void validate() const = 0;
  // Reads the files.
  [[nodiscard]] virtual StepPrediction predict() const = 0;
  // Does what the flags ask, without a replay, and gives the exit code.
  [[nodiscard]] virtual int run(const OutputOptions& output) const = 0;

  void print(const StepPrediction& prediction, const OutputOptions& output) const;
  [[nodiscard]] bool asks_what_if() const;

  std::optional<int> gpus;
  std::optional<int> gpus_per_server;
  CostFlags costs;
  bool replay = false;

 protected:
  static void declare_count(Flags& flags, const std::string& name, const std::string& help,
                            std::optional<int>& target);
  void declare_page_and_replay(Flags& flags, std::string_view command);
  void declare_network(Flags& flags, std::string_view usual_dp_overlap);
  [[nodiscard]] Network read_network() const;

  ByGroup<std::optional<double>> overlap_;
  std::vector<std::string> fault_inputs_;
  std::optional<double> slow_nic_;
  std::optional<OutputFile> report_;
};

inline constexpr int usual_gpus_per_server = 8;

}  // namespace commgauge::cli
