// Numbers in text. Every reader builds on these, and adds its own bounds and wording.
#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace commgauge {

// Removes the number that `text` starts with. It is finite, fits in T, and knows no locale.
template <class T>
std::optional<T> take_number(std::string_view& text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

// The number that is all of `text`.
template <class T>
std::optional<T> number_in(std::string_view text) {
  const std::optional<T> number = take_number<T>(text);
  return text.empty() ? number : std::nullopt;
}

// The double that prints with at most this many significant digits.
double rounded_to(double value, int digits);

// The double that prints as the float does: 0.1, not 0.10000000149.
double widen(float value);

}  // namespace commgauge
