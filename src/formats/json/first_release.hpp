// The first release's `check` kept neither its plan nor its criteria, but its command gives both.
// Older files say only in words that a driver showed no GPU.
#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// Leaves every other run as it is.
void complete_first_release(Results& results);

}  // namespace commgauge
