// What `diagnose` and `check` share: the flags that shape a verdict, and what follows from it.
#pragma once

#include <filesystem>

#include "cli/flags/flags.hpp"
#include "commgauge/diagnosis.hpp"

namespace commgauge::cli {

class DiagnoseFlags {
 public:
  void declare(Flags& flags, bool reads_logs = true);
  // Reads the topology and tries the output, so that either fails before any work is done.
  void prepare(RateUnit unit, std::vector<std::string> other_files);

  [[nodiscard]] const DiagnoseOptions& options() const { return options_; }
  // Removes an earlier list of healthy hosts, which would outlive a run that gives none.
  void withdraw_list() const;
  // Writes the healthy hosts, if asked to, and gives the exit code.
  [[nodiscard]] int conclude(const Diagnosis& diagnosis) const;

 private:
  DiagnoseOptions options_;
  std::optional<std::filesystem::path> topology_;
  std::optional<std::filesystem::path> healthy_hosts_;
};

}  // namespace commgauge::cli
