#include "formats/logs/decoration.hpp"

#include <algorithm>

#include "formats/text/words.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t longest_prefix = 128;

// 2026-01-31T12:00:00Z, 12:00:00,123, 2026/01/31, or seconds since 1970 with a fraction.
bool is_time(std::string_view word) {
  if (word.size() < 8 || !is_digit(word[0])) return false;
  if (word.find_first_not_of("0123456789-/:.,+TZ") != absent) return false;
  const auto marks = std::ranges::count_if(word, [](char c) { return contains("-/:", {&c, 1}); });
  return marks >= 2 || (word.find('.') == 10 && word.size() > 13);
}

// "Jan 31 " before a time of day.
std::size_t length_of_date(std::string_view line) {
  if (line.size() < 15 || line[3] != ' ' || line[6] != ' ' || !is_letter(line[0])) return 0;
  return is_digit(line[5]) && is_time(line.substr(7, 8)) ? 7 : 0;
}

// Anything else in brackets may be a time, which would make each line another writer's.
bool is_rank_label(std::string_view inside) {
  return !inside.empty() && inside.find_first_not_of("0123456789,") == absent;
}

}  // namespace

std::string_view without_colours(std::string_view line, std::string& scratch) {
  if (line.find('\x1b') == absent && line.find('\0') == absent) return line;
  scratch.clear();
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] != '\x1b') {
      if (line[i] != '\0') scratch += line[i];
      continue;
    }
    while (i < line.size() && !is_letter(line[i])) ++i;
  }
  return scratch;
}

BareLine without_prefixes(std::string_view line) {
  BareLine bare;
  const std::string_view start = line.substr(0, longest_prefix);
  if (const std::size_t tag = start.find("<std"); tag != absent) {
    const std::size_t open = start.rfind('[', tag);
    if (open != absent && start.find(']', open) == tag - 1) {
      const std::string_view inside = start.substr(open + 1, tag - open - 2);
      // The job's name comes before the comma, and differs from launch to launch.
      const std::string_view rank = inside.substr(inside.rfind(',') + 1);
      if (is_rank_label(rank)) bare.writer = rank;
    }
    if (const std::size_t end = start.find(">:", tag); end != absent) line.remove_prefix(end + 2);
  }
  for (int prefixes = 0; prefixes < 8; ++prefixes) {
    line = trimmed(line);
    // The second is a comment of OSU's that has lost its mark.
    if (line.empty() || line[0] == '#' || line.starts_with("[ pairs:")) break;
    const std::string_view word = line.substr(0, std::min(line.find(' '), line.find('\t')));
    std::size_t length = length_of_date(line);
    if (const std::size_t close = line.substr(0, longest_prefix).find(']');
        line[0] == '[' && close != absent) {
      if (is_rank_label(line.substr(1, close - 1))) bare.writer = line.substr(1, close - 1);
      length = close + (line.substr(close).starts_with("]:") ? 2 : 1);
    } else if (word == ">" || is_time(word)) {
      length = word.size();
    } else if (word.ends_with(':') && std::ranges::any_of(word, is_digit)) {
      bare.writer = word;
      length = word.size();
    }
    if (length == 0) break;
    line.remove_prefix(length);
  }
  bare.text = trimmed(line);
  return bare;
}

}  // namespace commgauge
