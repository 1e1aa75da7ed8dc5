// What a verdict covers. Every input and every planned measurement is in one entry.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace commgauge {

enum class CoverageStatus : std::uint8_t {
  tested,    // measured and judged
  partial,   // a sample that is enough for the stated sensitivity
  absent,    // not there to test, left out by the user, or a file that is plainly no benchmark's
  untested,  // it should have been judged, and was not
};
constexpr auto names_of(CoverageStatus /*tag*/) {
  return std::array{"tested", "partial", "absent", "untested"};
}

struct Coverage {
  std::string subject;  // a layer, a set of hosts or sizes, or an input file
  CoverageStatus status = CoverageStatus::untested;
  std::string reason;
  std::vector<std::string> hosts;  // that it leaves uncleared
  std::string started;             // of a damaged result file, if it still says

  bool operator==(const Coverage&) const = default;
};

// Whether finding nothing means that nothing is there. Every `pass` and `same` comes from here.
template <class Entries>
bool earns_a_pass(const Entries& coverage) {
  const auto any = [&](CoverageStatus status) {
    return std::ranges::any_of(coverage, [&](const auto& entry) { return entry.status == status; });
  };
  return !any(CoverageStatus::untested) &&
         (any(CoverageStatus::tested) || any(CoverageStatus::partial));
}

}  // namespace commgauge
