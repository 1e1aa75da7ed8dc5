// The parts of a finding. summary_of() is in words.hpp.
#pragma once

#include "analysis/diagnose/facts/fault.hpp"

namespace commgauge {

std::string evidence_of(const Fault& fault, RateUnit unit);
// Its alternative, and then its hints.
std::string caveats_of(const Fault& fault);
std::string next_step_of(const Fault& fault);

}  // namespace commgauge
