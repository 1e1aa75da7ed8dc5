// A plan and a score, for people and for programs.
#pragma once

#include <iosfwd>

#include "analysis/plan/score.hpp"
#include "analysis/plan/search.hpp"
#include "formats/training/training_files.hpp"
#include "report/columns.hpp"

namespace commgauge {

struct PlanReport {
  Plan plan;
  std::optional<double> tokens;  // of the whole training
  std::vector<std::string> warnings;
  std::size_t calibration_runs = 0;
  std::optional<Framework> framework;
  // If it is another. It is priced with the fault.
  std::optional<LayoutEstimate> best_without_fault;

  [[nodiscard]] const LayoutEstimate& best() const { return plan.layouts.at(0); }
};

// The model, the GPUs and the batch, as a sentence.
std::string describe_job(const TrainingJob& job);
// That it does not fit, or which is the fastest.
std::string headline_of(const PlanReport& report);
// Each with a heading.
std::vector<Row> layout_rows(const PlanReport& report);
std::vector<Row> memory_rows(const LayoutEstimate& estimate);
inline constexpr std::string_view layout_alignment = "rrrrrrrlr";
// How far its figures can be trusted.
std::vector<std::string> plan_caveats(const PlanReport& report);

void print_plan(std::ostream& out, const PlanReport& report, bool is_verbose);
void write_plan_json(std::ostream& out, const PlanReport& report);
// A table of runs whose measured columns are empty.
void write_plan_csv(std::ostream& out, const PlanReport& report);

std::vector<std::string> describe_score(const Score& score);
// The table as it was, with the predictions after each row.
void write_scored_csv(std::ostream& out, const RunTable& table,
                      std::span<const LayoutEstimate> estimates);
void write_scored_json(std::ostream& out, const RunTable& table,
                       std::span<const LayoutEstimate> estimates, const Score& score);

}  // namespace commgauge
