// Results as text for a terminal.
#pragma once

#include <iosfwd>

#include "commgauge/results.hpp"
#include "report/coverage.hpp"

namespace commgauge {

// A table for each sweep, and heat maps for pairs.
void print_tables(std::ostream& out, const Results& results, RateUnit unit, Detail detail);

// Why a row has no time, or what to bear in mind about it.
std::string remark_on(const Record& record);

// One line on where each launch ran, and a warning if it did not finish.
void print_heading(std::ostream& out, const Results& results, RateUnit unit);

// What the runs noted, each once. In brief, the driver's error of a rank that found no GPU is left
// out, since a verdict says what that means.
std::vector<std::string> notes_of(const Results& results, Detail detail);
void print_notes(std::ostream& out, const Results& results);

}  // namespace commgauge
