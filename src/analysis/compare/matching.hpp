// Finds the measurements that two sets of results have in common.
#pragma once

#include <array>
#include <list>

#include "commgauge/results.hpp"
#include "results/variant.hpp"

namespace commgauge {

struct Sample {
  int run;
  double log_time;  // of the launch's median
};

// Throughout, the baseline comes first and the candidate second.
enum class ComparedSide : std::uint8_t { baseline, candidate };
constexpr auto names_of(ComparedSide /*tag*/) { return std::array{"baseline", "candidate"}; }
constexpr ComparedSide side_at(std::size_t index) { return static_cast<ComparedSide>(index); }

struct MatchedRow {
  Bytes bytes;
  std::array<std::vector<Sample>, 2> sides;
};

// One sweep, as both sides ran it.
struct Profile {
  std::array<const Record*, 2> examples;
  std::vector<MatchedRow> rows;  // by size
  std::vector<const Record*> new_failures;
  std::vector<const Record*> old_failures;       // the baseline's
  std::array<std::vector<Bytes>, 2> lone_sizes;  // that only this side has a time for
  std::array<std::vector<int>, 2> short_runs;  // launches that end before the others of their side
  bool is_link = false;                        // one of several pairs
};

struct Matching {
  std::vector<Profile> profiles;
  std::array<std::vector<const Record*>, 2> unmatched;  // one record of each such sweep
  std::list<Record> side_times;                         // which the profiles may point to
};

Matching match(const Results& baseline, const Results& candidate);

}  // namespace commgauge
