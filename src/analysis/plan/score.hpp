// Grades estimates against the runs that they are of.
#pragma once

#include <span>

#include "analysis/plan/estimate.hpp"

namespace commgauge {

// Each is absent where no run bears on it. Errors are fractions of what was measured.
struct Score {
  std::size_t timed = 0;
  std::optional<double> median_error;
  std::optional<double> p90_error;
  std::optional<double> in_range;
  // Among the layouts of one job, where at least five were timed: the median, and the worst.
  std::optional<double> rank_correlation;
  std::optional<double>
      worst_of_top_three;  // the best time among the three that it puts first, over the best of all
  std::optional<double> fits_right;
  std::optional<double> memory_error;
};

Score score_of(std::span<const TrainingRun> runs, std::span<const LayoutEstimate> estimates);

}  // namespace commgauge
