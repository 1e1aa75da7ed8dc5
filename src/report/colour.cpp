#include "report/colour.hpp"

#include <fmt/format.h>

#include <array>
#include <ostream>

namespace commgauge {
namespace {

long& has_colour(std::ostream& out) {
  static const int slot = std::ios_base::xalloc();
  return out.iword(slot);
}

}  // namespace

void enable_colour(std::ostream& out) { has_colour(out) = 1; }

std::string coloured(std::ostream& out, Tone tone, std::string_view text) {
  constexpr std::array codes{"1;32", "1;31", "1;33", "1"};
  if (has_colour(out) == 0 || text.empty()) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

}  // namespace commgauge
