// The cells of one CSV row, and their values, as spreadsheets write them. Errors are InputError.
#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "commgauge/error.hpp"
#include "formats/text/field.hpp"
#include "results/text.hpp"

namespace commgauge {

// Reuses the strings in `cells`. Returns false if the line ends inside quotes.
bool split_cells(std::string_view line, char separator, std::vector<std::string>& cells);

bool is_empty_cell(std::string_view cell);

// Whether it is digits in groups of three, such as 1,048,576.
bool is_grouped(std::string_view text, char mark);

// A number from 0, with a decimal point or comma. `whole` also allows thousands separators.
double parse_number_cell(std::string_view cell, bool whole, char separator);

template <class T>
void parse_cell(std::string_view cell, char separator, T& value) {
  if constexpr (is_optional<T>) {
    parse_cell(cell, separator, value.emplace());
  } else if constexpr (Named<T>) {
    auto parsed = parse_name<T>(cell);
    if (!parsed) parsed = parse_name<T>(lower_case(cell));
    if constexpr (std::is_same_v<T, Operation>) {
      if (!parsed) parsed = operation_called(cell);
    }
    if (!parsed) throw InputError(fmt::format("'{:.40}' is not one of {}", cell, all_names<T>()));
    value = *parsed;
  } else if constexpr (is_text<T>) {
    value = cell.substr(cell.starts_with('\'') ? 1 : 0);  // the writer's guard against formulas
  } else if constexpr (std::is_same_v<T, bool>) {
    const std::string word = lower_case(cell);
    value = word == "true" || word == "1" || word == "yes";
    if (!value && word != "false" && word != "0" && word != "no") {
      throw InputError(fmt::format("'{:.40}' is not true or false", cell));
    }
  } else {
    const double number = parse_number_cell(cell, std::is_integral_v<T>, separator);
    if (number > std::min(1e18, static_cast<double>(std::numeric_limits<T>::max()))) {
      throw InputError(fmt::format("'{:.40}' is too large", cell));
    }
    value = static_cast<T>(number);
  }
}

}  // namespace commgauge
