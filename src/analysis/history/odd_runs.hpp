// Runs that would mislead a search for steps, told by their neighbours alone. Figures are as in
// change_points.hpp.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace commgauge {

// Printed times are rounded, and a few runs can agree by luck.
inline constexpr double quietest_series = 0.003;

struct Odds {
  double false_move = 0;  // the chance that is allowed of finding one in noise alone
  double bad_night = 0;   // how often like figures have one
};

inline double real(std::size_t count) { return static_cast<double>(count); }

// The deviation of one run. Steps do not disturb it.
double noise_between_neighbours(std::span<const double> figures);

bool stands_alone(std::span<const double> figures, std::size_t index, double noise);

// The share of the runs that stand alone, and are worse by `least`.
double share_of_bad_nights(std::span<const double> figures, double least);

// Bad runs in a row are one episode, however unlike they are. This draws each such episode together
// until it scatters as the rest do.
std::vector<double> with_calm_episodes(std::span<const double> figures, double least, double noise);

// Runs at a level of their own, beside a longer stretch at the usual one.
struct Episode {
  std::size_t first = 0;
  std::size_t last = 0;  // beyond it
  double usual = 0;
  double level = 0;
};

// Noise is seldom normal. Where other runs often go half as far from the usual level, a few in a
// row are no more than that.
bool could_be_luck(std::span<const double> figures, const Episode& episode, const Odds& odds);

}  // namespace commgauge
