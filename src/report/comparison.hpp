// A comparison for a terminal, and for scripts.
#pragma once

#include <iosfwd>

#include "analysis/compare/compare.hpp"
#include "commgauge/comparison.hpp"

namespace commgauge {

// A host that has become slow may explain all the rest, so a reader sees it first. Gains come
// last, in the same order.
std::vector<Change> hosts_first(std::vector<Change> changes);

void print_comparison(std::ostream& out, const ComparisonFacts& facts, RateUnit unit,
                      bool is_verbose);
void write_comparison_json(std::ostream& out, const Comparison& comparison);
void write_comparison_csv(std::ostream& out, const Comparison& comparison);

}  // namespace commgauge
