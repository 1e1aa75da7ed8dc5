// What `check` and `diagnose` print. In brief, a healthy run takes a dozen lines.
#pragma once

#include <iosfwd>

#include "commgauge/diagnosis.hpp"
#include "report/coverage.hpp"
#include "report/verdict.hpp"

namespace commgauge {

struct SummaryOptions {
  RateUnit unit = RateUnit::gigabytes;
  Detail detail = Detail::brief;
  std::size_t most = most_in_one_screen;  // findings, and lines of each other kind
};

void print_summary(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                   const SummaryOptions& options);

}  // namespace commgauge
