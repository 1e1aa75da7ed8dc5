// The verdict of a comparison or a history.
#pragma once

#include <array>
#include <cstdint>

namespace commgauge {

enum class Trend : std::uint8_t { same, slower, faster, inconclusive };
constexpr auto names_of(Trend /*tag*/) {
  return std::array{"same", "slower", "faster", "inconclusive"};
}

}  // namespace commgauge
