// The names by which enumerators appear in flags and files.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace commgauge {

// An enumeration is named when `names_of(E)` lists a name for each enumerator, in order.
template <class E>
concept Named = std::is_enum_v<E> && requires {
  names_of(E{});
};

template <Named E>
constexpr std::string_view name_of(E value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <Named E>
constexpr std::optional<E> parse_name(std::string_view name) {
  const auto names = names_of(E{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names.at(i) == name) return static_cast<E>(i);
  }
  return std::nullopt;
}

// "a, b, c", for messages that say what would have been accepted.
template <Named E>
std::string all_names() {
  std::string text;
  for (const std::string_view name : names_of(E{})) {
    if (!text.empty()) text += ", ";
    text += name;
  }
  return text;
}

}  // namespace commgauge
