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
// The two sides are one and the same.
struct SameRun {};
// They were left out of each side that has launches of its own.
struct SharedLaunches {
  std::size_t launches = 0;
  std::array<bool, 2> is_left_out{};
};
using Warning =
    std::variant<MethodsDiffer, HardwareDiffers, LoneSweeps, LoneSizes, SameRun, SharedLaunches>;

}  // namespace comparability

std::vector<comparability::Warning> comparability_of(
    const Matching& matching, const std::vector<SetUpDifference>& differences);

}  // namespace commgauge
