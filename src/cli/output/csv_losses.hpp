#pragma once

#include "commgauge/results.hpp"

namespace commgauge::cli {

// Prints the records, and marks the launches that they alone would show in too good a light. It
// finds those by a diagnosis with and without what CSV leaves out, whatever that is.
void print_csv(const Results& results);

}  // namespace commgauge::cli
