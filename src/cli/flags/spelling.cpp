#include "cli/flags/spelling.hpp"

#include <algorithm>

#include "results/text.hpp"

namespace commgauge::cli {
namespace {

// Whether that many letters changed, added, dropped or swapped turn one into the other.
bool is_within(std::string_view a, std::string_view b, std::size_t slips) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.empty() || b.empty()) return a.size() + b.size() <= slips;
  if (slips-- == 0) return false;
  const bool is_swap = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return is_within(a.substr(1), b.substr(1), slips) || is_within(a.substr(1), b, slips) ||
         is_within(a, b.substr(1), slips) ||
         (is_swap && is_within(a.substr(2), b.substr(2), slips));
}

}  // namespace

std::string nearest_spelling(const std::string& word, const std::vector<std::string>& names) {
  const std::string lower = lower_case(word);
  for (std::size_t slips = 0; slips <= std::min<std::size_t>(lower.size() / 3, 2); ++slips) {
    for (const std::string& name : names) {
      if (is_within(lower, name, slips) || (slips == 1 && name.starts_with(lower))) return name;
    }
  }
  return "";
}

}  // namespace commgauge::cli
