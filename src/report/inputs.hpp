// What each file of other tools gave.
#pragma once

#include "commgauge/results.hpp"
#include "report/columns.hpp"

namespace commgauge {

// A heading, and a row for each file, read or not.
std::vector<Row> input_rows(const Results& results, RateUnit unit);
inline constexpr std::string_view input_alignment = "llllrrl";

}  // namespace commgauge
