#include "commgauge/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace commgauge {

std::string printable(std::string_view text) {
  std::string shown(text);
  unsigned char previous = 0;
  for (char& c : shown) {
    const auto byte = static_cast<unsigned char>(c);
    const bool c1_control = previous == 0xc2 && byte < 0xa0;
    if (byte < 0x20 || byte == 0x7f || c1_control) c = '?';
    previous = byte;
  }
  return shown;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string list_some(const std::vector<std::string>& items, std::size_t most) {
  const auto shown = std::span(items).first(std::min(most, items.size()));
  std::string text = fmt::format("{}", fmt::join(shown, ", "));
  if (items.size() > most) text += fmt::format(" and {} more", items.size() - most);
  return text;
}

std::string format_ranges(const std::vector<int>& numbers) {
  std::string text;
  for (std::size_t first = 0; first < numbers.size();) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
    first = last + 1;
  }
  return text;
}

bool natural_less(std::string_view left, std::string_view right) {
  return strverscmp(std::string(left).c_str(), std::string(right).c_str()) < 0;
}

}  // namespace commgauge
