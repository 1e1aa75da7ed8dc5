// The words and numbers of a line in a log.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <algorithm>
#include <string>
#include "results/numbers.hpp"

namespace commgauge {

using Words = std::vector<std::string_view>;

// The place of a character, word or column that is not there.
inline constexpr std::size_t absent = std::string_view::npos;

Words split_words(std::string_view text, std::string_view separators = " \t");

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// These take a `lower` in lower case, and find it in any.
inline bool same_letter(char c, char lower) {
  return c == lower || (is_letter(c) && (c | ' ') == lower);
}
inline bool begins(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text.substr(0, lower.size()), lower, same_letter);
}
inline bool spells(std::string_view word, std::string_view lower) {
  return word.size() == lower.size() && begins(word, lower);
}
inline bool mentions(std::string_view text, std::string_view lower) {
  return std::search(text.begin(), text.end(), lower.begin(), lower.end(), same_letter) !=
         text.end();
}
Words::const_iterator find_word(const Words& words, std::string_view lower);
inline bool has_word(const Words& words, std::string_view lower) {
  return find_word(words, lower) != words.end();
}
// The word after the first such label, or an empty one.
std::string_view word_after(const Words& words, std::string_view lower);

// Its letters and digits alone, in lower case.
std::string squeezed(std::string_view text);

// The whole word as a number from 0. The bound keeps sums and products of them finite.
template <class T>
std::optional<T> to_number(std::string_view word) {
  const std::optional<T> number = number_in<T>(word);
  const auto wide = static_cast<double>(number.value_or(0));
  return wide >= 0 && wide < 1e15 ? number : std::nullopt;
}

inline constexpr int most_ranks = 1 << 20;

// From 1 to `most_ranks`.
std::optional<int> to_count(std::string_view word);

}  // namespace commgauge
