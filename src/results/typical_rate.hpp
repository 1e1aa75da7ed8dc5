#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// The order of magnitude of the rates that a reader of these results cares about: those of large
// messages, and between hosts if there are such. It is 0 if there are none.
double typical_rate_GBps(const Results& results);

}  // namespace commgauge
