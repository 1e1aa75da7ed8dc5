// What the readers and writers need to know about the type of a record's field.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <optional>
#include <string>

namespace commgauge {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
bool is_absent(const T& field) {
  if constexpr (is_optional<T>) {
    return !field.has_value();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return field.empty();
  } else {
    return false;
  }
}

// The double that prints as the float does: 0.1, not 0.10000000149.
inline double widen(float value) {
  const std::string text = fmt::format("{}", value);
  double wide = 0;
  std::from_chars(text.data(), text.data() + text.size(), wide);
  return wide;
}

}  // namespace commgauge
