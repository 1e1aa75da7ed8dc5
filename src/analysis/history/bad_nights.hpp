// A figure that has begun to be bad on and off. Figures are as in change_points.hpp.
#pragma once

#include <optional>

#include "analysis/history/spells.hpp"

namespace commgauge {

struct BadNights {
  std::vector<Spell> spells;
  double size = 0;  // by which they are worse than the good ones
};

// Only if they still recur, and are worse by `least`. Launches of two kinds give bad runs too, so
// they must have begun so late, or come so regularly, that this has at most that chance.
std::optional<BadNights> recurring_bad_nights(std::span<const double> figures, double least,
                                              double chance);

}  // namespace commgauge
