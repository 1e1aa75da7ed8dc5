// Tells a change between two sets of results from noise. docs/how-it-works/changes.md gives the
// method.
#pragma once

#include "analysis/compare/changes.hpp"
#include "analysis/compare/comparability.hpp"
#include "analysis/compare/gaps.hpp"
#include "analysis/compare/main_figures.hpp"
#include "commgauge/trend.hpp"

namespace commgauge {

// What would settle an inconclusive comparison.
struct MoreLaunches {
  enum class Cause : std::uint8_t { noisy_launches, unknown_noise };

  Cause cause = Cause::noisy_launches;
  int on_each_side = 0;
};

struct ComparisonFacts {
  Trend verdict = Trend::inconclusive;
  double threshold = 0;                // as a fraction
  std::vector<SweepChange> changes;    // worst first
  std::vector<SweepChange> undecided;  // they look changed, but noise could explain it
  std::vector<SweepChange> failures;   // corrupt in the candidate, or failed there alone
  std::size_t rows = 0;                // that both sides have
  std::array<int, 2> launches{};       // behind the typical row
  std::optional<double> resolution;  // as a fraction, the largest change that could still be hidden
  std::optional<MoreLaunches> launches_needed;
  std::vector<SetUpDifference> differences;
  std::vector<comparability::Warning> warnings;
  std::vector<ComparisonCoverage> coverage;
  std::vector<MainFigure> figures;
  bool is_covered = false;  // well enough for `same`

  [[nodiscard]] bool is_one_run() const {
    return !warnings.empty() && std::holds_alternative<comparability::SameRun>(warnings[0]);
  }
};

// `threshold` is the smallest change that matters, as a fraction.
ComparisonFacts comparison_facts(const Results& baseline, const Results& candidate,
                                 double threshold);

}  // namespace commgauge
