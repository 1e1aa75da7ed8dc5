// What a comparison covers, and what one side lacks or lost.
#pragma once

#include <variant>

#include "analysis/compare/matching.hpp"
#include "analysis/compare/sweep_keys.hpp"

namespace commgauge {

// Why part of a sweep, or all of it, was not compared.
namespace sweep_gap {

struct Sizes {
  std::size_t count = 0;
  std::vector<Bytes> kept;  // all of a few, and else the two ends

  auto operator<=>(const Sizes&) const = default;
};

struct LacksSizes {
  ComparedSide side = ComparedSide::baseline;
  Sizes sizes;

  auto operator<=>(const LacksSizes&) const = default;
};
struct CandidateHasNearSizes {
  Sizes sizes;

  auto operator<=>(const CandidateHasNearSizes&) const = default;
};
struct SomeLaunchesLackSizes {
  ComparedSide side = ComparedSide::baseline;
  Sizes sizes;

  auto operator<=>(const SomeLaunchesLackSizes&) const = default;
};
struct LaunchStopsShort {
  ComparedSide side = ComparedSide::baseline;
  std::string imported_from;

  auto operator<=>(const LaunchStopsShort&) const = default;
};
struct BaselineFailed {
  Bytes bytes = 0;

  auto operator<=>(const BaselineFailed&) const = default;
};
// And the other side lacks the sweep.
struct FailedAlone {
  ComparedSide side = ComparedSide::baseline;

  auto operator<=>(const FailedAlone&) const = default;
};
struct CandidateLacksSweep {
  int ranks = 0;

  auto operator<=>(const CandidateLacksSweep&) const = default;
};
enum class Unmatched : std::uint8_t {
  baseline_lacks_it,
  candidate_lacks_pairs,
  candidate_has_other_pairs,
  candidate_has_other_hosts
};
using Any = std::variant<LacksSizes, CandidateHasNearSizes, SomeLaunchesLackSizes, LaunchStopsShort,
                         BaselineFailed, FailedAlone, CandidateLacksSweep, Unmatched>;

}  // namespace sweep_gap

struct ComparisonCoverage {
  struct UnreadInput {
    Coverage entry;  // as its reader gave it
  };
  struct UnfinishedLaunches {
    ComparedSide side = ComparedSide::baseline;
    std::size_t launches = 0;
  };
  struct SharedRows {
    SweepKey sweep;
    std::size_t rows = 0;
  };
  struct SweepGap {
    SweepKey sweep;
    sweep_gap::Any why;
    std::vector<std::pair<Label, Label>> pairs;  // of a matrix, that have this gap
  };
  // Of the baseline, for being far slower than the others.
  struct LaunchSetAside {
    int launch = 0;  // index into Results::provenance
    std::string path;
  };

  CoverageStatus status = CoverageStatus::untested;
  std::variant<UnreadInput, UnfinishedLaunches, SharedRows, SweepGap, LaunchSetAside> fact;
};

std::vector<ComparisonCoverage> coverage_of(const std::array<const Results*, 2>& sides,
                                            const Matching& matching, const SweepKeys& keys);

}  // namespace commgauge
