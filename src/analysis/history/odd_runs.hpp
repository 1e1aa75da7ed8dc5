// Runs that would mislead a search for steps, told by their neighbours alone. Figures are as in
// course.hpp.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace commgauge {

// Printed times are rounded, and a few runs can agree by luck.
inline constexpr double quietest_series = 0.003;

// The deviation of one run. Steps do not disturb it.
double noise_between_neighbours(std::span<const double> figures);

bool stands_alone(std::span<const double> figures, std::size_t index, double noise);

// Bad runs in a row are one spell, however unlike they are. This draws each such spell together
// until it scatters as the rest do.
std::vector<double> with_calm_spells(std::span<const double> figures, double least, double noise);

// Noise is seldom normal. Where other runs often go half as far from the usual level, a few in a
// row are no more than that.
bool could_be_luck(std::span<const double> figures, std::span<const std::size_t> spell,
                   double usual, double level);

}  // namespace commgauge
