// What sets two sets of results apart, other than their times.
#pragma once

#include <set>
#include "analysis/compare/matching.hpp"
#include "commgauge/comparison.hpp"

namespace commgauge {

// The values that each fact has on any rank of any launch.
struct SetUp {
  std::map<std::string, std::set<std::string>> facts;
  bool is_whole = false;  // else a fact that it does not mention may be there
};

SetUp set_up_of(const Results& results);
std::vector<Difference> differences_between(const SetUp& before, const SetUp& after);

// Lists them, and warns of those that make the comparison unfair.
void note_differences(const Results& baseline, const Results& candidate, const Matching& matching,
                      Comparison& comparison);

}  // namespace commgauge
