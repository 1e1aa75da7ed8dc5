// What a comparison covers, and what one side lacks or lost.
#pragma once

#include <functional>

#include "analysis/compare/matching.hpp"

namespace commgauge {

// `name_sweep` tells a record's sweep from the others.
std::vector<Coverage> coverage_of(const std::array<const Results*, 2>& sides,
                                  const Matching& matching,
                                  const std::function<std::string(const Record&)>& name_sweep);

}  // namespace commgauge
