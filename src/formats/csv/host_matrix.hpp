// A square table with the same hosts along its top and its side, as pair scripts print it.
#pragma once

#include "commgauge/formats.hpp"

namespace commgauge {

bool has_host_matrix(std::string_view start);
// Rows send and columns receive. A file may have several, each with its unit in its corner or
// title.
Results read_host_matrices(std::istream& in, const std::string& name, const InputOptions& options);

}  // namespace commgauge
