// Tidy CSV: one measurement a row, and columns found by name.
#pragma once

#include <string_view>

#include "commgauge/formats.hpp"

namespace commgauge {

// Whether a file that starts so is one for read_csv.
bool has_csv_header(std::string_view start);

}  // namespace commgauge
