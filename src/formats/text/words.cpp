#include "formats/text/words.hpp"

#include <algorithm>
#include "results/text.hpp"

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

Words::const_iterator find_word(const Words& words, std::string_view lower) {
  return std::ranges::find_if(words, [&](std::string_view word) { return spells(word, lower); });
}

std::string_view word_after(const Words& words, std::string_view lower) {
  const auto found = find_word(words, lower);
  return words.end() - found >= 2 ? found[1] : std::string_view();
}

std::string squeezed(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase_if(letters, [](char c) { return !is_letter(c) && !is_digit(c); });
  return letters;
}

}  // namespace commgauge
