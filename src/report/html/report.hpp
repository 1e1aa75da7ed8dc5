// Whole pages. Each is one file that loads nothing.
#pragma once

#include "analysis/history/history.hpp"
#include "commgauge/comparison.hpp"
#include "commgauge/diagnosis.hpp"
#include "commgauge/training.hpp"
#include "report/plan.hpp"

namespace commgauge::html {

// One input. A page lays several over each other.
struct Dataset {
  std::string name;
  const Results& results;
  Diagnosis diagnosis;
  bool wants_verdict = false;  // the user gave criteria
};

// The colours that can be told apart.
inline constexpr std::size_t most_datasets = 8;

std::string results_page(const std::vector<Dataset>& datasets, RateUnit unit);
std::string comparison_page(const Comparison& comparison, const std::vector<Dataset>& sides,
                            std::string_view title, double threshold, RateUnit unit);
std::string step_page(const std::string& workload, const StepTime& step,
                      const std::vector<std::string>& warnings);
std::string plan_page(const PlanReport& report);
std::string history_page(const History& history, std::string_view title, RateUnit unit);

}  // namespace commgauge::html
