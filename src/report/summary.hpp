// What `check` prints: one screen.
#pragma once

#include <iosfwd>

#include "commgauge/diagnosis.hpp"

namespace commgauge {

void print_summary(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                   RateUnit unit);

}  // namespace commgauge
