#pragma once

#include <iosfwd>

#include "analysis/matrix/link_matrix.hpp"

namespace commgauge {

struct HeatMapStyle {
  Metric metric = Metric::bandwidth;
  RateUnit unit = RateUnit::gigabytes;
  std::size_t most_rows = 64;
};

// Figures for a few endpoints, and one character a pair for more. Beyond `most_rows`, a character
// stands for a block of pairs and shows the worst, so that no fault is averaged away.
void print_heat_map(std::ostream& out, const LinkMatrix& matrix, const HeatMapStyle& style);

}  // namespace commgauge
