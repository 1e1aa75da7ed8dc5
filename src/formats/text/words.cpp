#include "formats/text/words.hpp"

#include <algorithm>

namespace commgauge {

Words split_words(std::string_view text, std::string_view separators) {
  Words words;
  words.reserve(16);
  const auto separates = [&](char c) { return std::ranges::count(separators, c) > 0; };
  for (const auto* start = text.begin();;) {
    start = std::find_if_not(start, text.end(), separates);
    if (start == text.end()) return words;
    const auto* const end = std::find_if(start, text.end(), separates);
    words.emplace_back(start, end);
    start = end;
  }
}

std::optional<int> to_count(std::string_view word) {
  const auto count = to_number<int>(word);
  return count > 0 && count <= most_ranks ? count : std::nullopt;
}

std::string_view word_after(const Words& words, std::string_view label) {
  const auto found = std::ranges::find(words, label);
  return words.end() - found >= 2 ? found[1] : std::string_view();
}

}  // namespace commgauge
