#pragma once

#include "commgauge/diagnosis.hpp"

namespace commgauge {

// Fills in the summary, evidence and next step, where the finding has none.
void put_in_words(Finding& finding, RateUnit unit);

}  // namespace commgauge
