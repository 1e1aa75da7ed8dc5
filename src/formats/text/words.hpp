// The words and numbers of a line in a log.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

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

// The word after the first `label`, or an empty one.
std::string_view word_after(const Words& words, std::string_view label);

}  // namespace commgauge
