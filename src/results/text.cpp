#include "results/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <cstring>
#include <span>

namespace commgauge {

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* const start = next;
    const auto code = boost::locale::utf::utf_traits<char>::decode(next, text.end());
    const bool is_valid = boost::locale::utf::is_valid_codepoint(code);
    const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    const bool turns_direction = code == 0x61c || code == 0x200e || code == 0x200f ||
                                 (code >= 0x2028 && code <= 0x202e) ||
                                 (code >= 0x2066 && code <= 0x2069);
    if (!is_valid) next = start + 1;
    shown += !is_valid || is_control || turns_direction ? "?" : std::string_view(start, next);
  }
  return shown;
}

std::string csv_cell(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet would run these as a formula.
  if (text.find_first_of("=+-@'") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(), [](unsigned char c) { return std::toupper(c); });
  return upper;
}

void add_once(std::vector<std::string>& sentences, const std::string& sentence) {
  if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(sentence);
}

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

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
