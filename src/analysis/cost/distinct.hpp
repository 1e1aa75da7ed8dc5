#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace commgauge {

// Many prices give the same warning. It is kept once, in the place where it first came.
template <class Fact>
void add_distinct(std::vector<Fact>& facts, const std::type_identity_t<Fact>& fact) {
  if (std::ranges::find(facts, fact) == facts.end()) facts.push_back(fact);
}

}  // namespace commgauge
