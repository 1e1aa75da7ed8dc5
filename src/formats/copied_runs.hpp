// A copy of a file is no further evidence.
#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

Coverage coverage_of_copy(const std::string& copy, const std::string& original);

// Takes out the launches that are copies of others, and lists them in `unread`.
void count_copies_once(Results& results);

}  // namespace commgauge
