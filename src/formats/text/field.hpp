// What the readers and writers need to know about the type of a record's field.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>

#include "commgauge/results.hpp"
#include "formats/text/record_fields.hpp"

namespace commgauge {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;
template <class T>
inline constexpr bool is_optional<CompactOptional<T>> = true;

template <class T>
inline constexpr bool is_text = std::is_same_v<T, std::string> || std::is_base_of_v<Label, T>;

template <class T>
bool is_absent(const T& field) {
  if constexpr (is_optional<T>) {
    return !field.has_value();
  } else if constexpr (is_text<T> || std::is_same_v<T, Facts> || std::is_same_v<T, Topology> ||
                       std::is_same_v<T, std::vector<PlannedStage>> ||
                       std::is_same_v<T, std::vector<Route>> ||
                       std::is_same_v<T, std::vector<Soak>>) {
    return field.empty();
  } else {
    return false;
  }
}

// Ten digits are more than any timing has.
template <class T>
std::string number_text(T number) {
  if constexpr (std::is_same_v<T, double>) return fmt::format("{:.10g}", number);
  return fmt::to_string(number);
}

}  // namespace commgauge
