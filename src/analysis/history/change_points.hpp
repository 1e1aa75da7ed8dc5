// Where one figure changed from run to run: its steps, drifts and single odd runs. Figures are
// logarithms of times, so that more is worse, and positions count the runs that have one.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>
#include "analysis/history/odd_runs.hpp"

namespace commgauge {

inline constexpr std::size_t least_runs = 4;

struct Move {
  std::size_t at = 0;     // the first that differs
  std::size_t until = 0;  // the first at the new level: `at`, unless it drifts there
  std::size_t from = 0;   // the levels on either side reach from here
  std::size_t to = 0;     // up to here
  double size = 0;
  double strength = 0;        // in standard errors
  bool fits_a_slope = false;  // a step, which a slope fits better, though not beyond doubt

  [[nodiscard]] double error() const { return strength > 0 ? std::abs(size) / strength : 0; }
  [[nodiscard]] bool is_drift() const { return until > at; }
};

struct ChangePoints {
  std::vector<Move> moves;   // lasting ones, of any size, in order
  std::vector<Move> spikes;  // of one run each, and at least `least`
  // The last runs look worse by `least`, though noise could explain it.
  std::optional<Move> possible_step;
  double noise = 0;  // the deviation of one run
  // The step that three runs would show.
  double resolution = 0;
};

// There must be `least_runs` figures.
ChangePoints change_points_of(std::span<const double> measured, double least, const Odds& odds);

}  // namespace commgauge
