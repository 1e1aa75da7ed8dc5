// What sets two sets of results apart, other than their times.
#pragma once

#include "analysis/compare/matching.hpp"
#include "commgauge/comparison.hpp"

namespace commgauge {

// Lists them, and warns of those that make the comparison unfair.
void note_differences(const Results& baseline, const Results& candidate, const Matching& matching,
                      Comparison& comparison);

}  // namespace commgauge
