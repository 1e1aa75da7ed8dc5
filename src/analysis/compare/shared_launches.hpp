// A launch that is on both sides agrees with itself, and so hides a change.
#pragma once

#include <array>
#include <optional>

#include "commgauge/results.hpp"

namespace commgauge {

struct SeparatedSides {
  // Each side without the shared launches. Absent where it has none of those, or nothing else.
  std::array<std::optional<Results>, 2> own;
  std::size_t shared = 0;  // launches

  [[nodiscard]] bool is_one_run() const { return shared > 0 && !own[0] && !own[1]; }
};

SeparatedSides separate_sides(const std::array<const Results*, 2>& sides);

}  // namespace commgauge
