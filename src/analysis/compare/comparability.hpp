// What makes a comparison less than like for like.
#pragma once

#include <variant>

#include "analysis/compare/differences.hpp"
#include "analysis/compare/matching.hpp"

namespace commgauge {
namespace comparability {

struct TraitDifference {
  std::string_view trait;  // as traits_of() names it
  std::string baseline;
  std::string candidate;

  auto operator<=>(const TraitDifference&) const = default;
};

struct MethodsDiffer {
  std::set<TraitDifference> traits;
};
struct HardwareDiffers {
  SetUpDifference difference;
};
// That only this side has.
struct LoneSweeps {
  ComparedSide side = ComparedSide::baseline;
  std::size_t sweeps = 0;
  std::set<std::pair<Operation, int>> ops_and_ranks;
};
// Likewise, in sweeps that both have.
struct LoneSizes {
  ComparedSide side = ComparedSide::baseline;
  std::size_t sizes = 0;
};
using Warning = std::variant<MethodsDiffer, HardwareDiffers, LoneSweeps, LoneSizes>;

}  // namespace comparability

std::vector<comparability::Warning> comparability_of(
    const Matching& matching, const std::vector<SetUpDifference>& differences);

}  // namespace commgauge
