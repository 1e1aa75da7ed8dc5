// --strict: every warning becomes a fault.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

// No warning proves a host's own fault, or it would be a finding anyway. So these faults blame no
// host, and only keep those that they name from being cleared. It comes before decide().
void make_warnings_faults(Assessment& assessment, RateUnit unit);

// The same for what assess_host() has decided already.
void judge_strictly(const std::string& host, Assessment& assessment);

}  // namespace commgauge
