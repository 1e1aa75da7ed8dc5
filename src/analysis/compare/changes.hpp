// What a comparison finds of one sweep.
#pragma once

#include <variant>

#include "analysis/compare/sweep_keys.hpp"
#include "commgauge/pairs.hpp"
#include "commgauge/results.hpp"

namespace commgauge {

// Which of a sweep's pairs a change is about.
namespace change_scope {
struct WholeSweep {};
struct OnePair {
  Label src;
  Label dst;
};
struct PairsOfHost {
  std::string host;  // or one endpoint of it
  Direction direction = Direction::both;
  std::size_t pairs = 0;
};
// Between some endpoints and the others, as through a leaf's uplinks.
struct AcrossGroup {
  std::vector<std::string> endpoints;
  Direction direction = Direction::both;
  std::size_t pairs = 0;
};
struct MostPairs {
  std::size_t pairs = 0;
  std::size_t all_pairs = 0;
  std::string rail;  // if they are counted on one of several
};
using Any = std::variant<WholeSweep, OnePair, PairsOfHost, AcrossGroup, MostPairs>;
}  // namespace change_scope

// A range of sizes that changed, or failed.
struct SweepChange {
  Record example;  // one of the candidate's records
  SweepKey sweep;
  change_scope::Any scope;
  std::vector<std::string> hosts;  // if it is about a pair, or about all pairs of one host
  Bytes min_bytes = 0;
  Bytes max_bytes = 0;
  double time_ratio = 1;             // candidate / baseline
  std::optional<Interval> interval;  // 95%, across launches
};

}  // namespace commgauge
