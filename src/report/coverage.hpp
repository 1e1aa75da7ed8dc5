// What a verdict covers, as every output shows it under the verdict.
#pragma once

#include <iosfwd>

#include "commgauge/coverage.hpp"

namespace commgauge {

enum class Detail : std::uint8_t { brief, full };

struct CoverageLine {
  CoverageStatus status;
  std::string lead;  // such as "Unresolved: "
  std::string text;
};

// What is untested comes first, and all that was tested shares the last line. Each status gets at
// most `most` lines, and one that counts the rest.
std::vector<CoverageLine> coverage_lines(const std::vector<Coverage>& coverage, std::size_t most,
                                         std::size_t most_subjects = 3);

void print_coverage(std::ostream& out, const std::vector<Coverage>& coverage, std::size_t most);

// The same in two parts. First, what rules out a pass.
void print_unresolved(std::ostream& out, const std::vector<Coverage>& coverage, std::size_t most);
// Then the rest. In brief, that is the first subject that was partly tested, and those that were
// not.
void print_limits(std::ostream& out, const std::vector<Coverage>& coverage, Detail detail);

}  // namespace commgauge
