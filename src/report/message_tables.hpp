#pragma once

#include <iosfwd>

#include "commgauge/results.hpp"

namespace commgauge {

// The rows of `messages`, in total and for each node.
void print_message_tables(std::ostream& out, const Results& results, RateUnit unit);

}  // namespace commgauge
