// Finds the sets whose members are all fast to each other, as the hosts of a leaf are. Names play
// no part.
#pragma once

#include <cstdint>
#include <vector>

namespace commgauge {

// One reading between two members, which are numbered from 0.
struct Tie {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  bool is_fast = false;
};

// The group of each member. Empty unless two or more groups explain the slow ties better than
// chance would.
std::vector<std::uint32_t> learn_groups(std::size_t members, const std::vector<Tie>& ties);

// The logarithm of the likelihood of so many hits, at the rate that fits them best.
double likelihood_of_rate(double hits, double tries);

}  // namespace commgauge
