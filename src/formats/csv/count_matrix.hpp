// How much each rank sends to each, as a router of experts would give it.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "commgauge/units.hpp"

namespace commgauge {

// A row for each of the `ranks`, and a column for each rank or for each of its experts. Titles,
// headings and the names of rows may stand around the counts. Gives the bytes, row by row.
std::vector<Bytes> read_count_matrix(std::istream& in, const std::string& name, int ranks,
                                     Bytes count_bytes);

}  // namespace commgauge
