// What `diagnose`, `check`, `place` and `inspect` share: the flags that shape a verdict, and what
// follows from it.
#pragma once

#include <filesystem>

#include "cli/flags/flags.hpp"
#include "commgauge/comparison.hpp"
#include "commgauge/diagnosis.hpp"

namespace commgauge {
struct RecentRuns;
}

namespace commgauge::cli {

void declare_since_flag(Flags& flags, std::optional<double>& since_s);

void declare_sysfs_flag(Flags& flags, std::filesystem::path& sysfs);
// Throws InputError if it is no such folder.
void require_sysfs(const std::filesystem::path& sysfs);

void declare_strict_flag(Flags& flags, bool& strict);

// --node-name, and else COMMGAUGE_NODE_NAME. Throws InputError if that is no host's name.
void declare_node_name_flag(Flags& flags, std::optional<std::string>& name);
std::optional<std::string> node_name(const std::optional<std::string>& flag);

// The rest of the verdict goes to standard error.
void print_findings_csv(const Diagnosis& diagnosis);
// On standard error, beside results in another format.
void print_verdict_aside(const Diagnosis& diagnosis);
// The same for one of `diagnosis_formats`. Returns false for any other.
bool print_for_operators(Format format, std::string_view command, const Diagnosis& diagnosis,
                         const Results& results);
int exit_code_of(Verdict verdict);
int exit_code_of(Trend trend);

class DiagnoseFlags {
 public:
  void declare(Flags& flags, bool reads_logs = true);
  // All but --healthy-hosts.
  void declare_criteria(Flags& flags, bool reads_logs = true);
  // --all-runs and --since. Without the first, each host is judged by its latest run.
  void declare_runs(Flags& flags);
  [[nodiscard]] RecentRuns assess_inputs(const std::vector<std::string>& inputs,
                                         const InputOptions& options) const;
  // A page may be sent on, so the runs that this names have no private folders.
  [[nodiscard]] RecentRuns assess_for_page(Results results) const;
  // Whether the user asked for a verdict by saying what it should require.
  [[nodiscard]] bool has_criteria() const;
  // Reads the topology.
  void prepare(RateUnit unit);

  [[nodiscard]] const DiagnoseOptions& options() const { return options_; }
  // Removes an earlier list of healthy hosts, which would outlive a run that gives none.
  void withdraw_list(const std::vector<std::string>& hosts) const;
  // Writes the healthy hosts, if asked to, and gives the exit code.
  [[nodiscard]] int conclude(const Diagnosis& diagnosis) const;

 private:
  DiagnoseOptions options_;
  bool takes_all_runs_ = false;
  std::optional<double> since_s_;
  std::optional<std::string> topology_;
  std::optional<OutputFile> healthy_hosts_;
};

}  // namespace commgauge::cli
