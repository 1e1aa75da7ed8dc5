#pragma once

#include "commgauge/diagnosis.hpp"

namespace commgauge {

// Such as "h2 is slow to send".
std::string summary_of(const Finding& finding);

// Fills in the summary, evidence and next step, where the finding has none.
void put_in_words(Finding& finding, RateUnit unit);

}  // namespace commgauge
