// The typical rates of a run, as they stand under its verdict.
#pragma once

#include <iosfwd>

#include "commgauge/diagnosis.hpp"
#include "report/columns.hpp"

namespace commgauge {

// One line for each layer, and one for the widest all-reduce.
void print_main_rates(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                      RateUnit unit);

// With a heading.
std::vector<Row> tier_rows(const Diagnosis& diagnosis, RateUnit unit);

// The tables of pairs and of collectives.
void print_all_rates(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                     RateUnit unit);

}  // namespace commgauge
