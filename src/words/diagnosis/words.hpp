// The facts of a diagnosis, in words that can go into a ticket.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

Diagnosis describe(const Assessment& assessment, RateUnit unit);

// Such as "h2 is slow to send".
std::string summary_of(const Fault& fault);
Finding describe(const Fault& fault, RateUnit unit);
Coverage describe(const CoverageItem& item, RateUnit unit);
std::string describe(const Warning& warning, RateUnit unit);
std::string describe(const Property& property);
std::string describe_basis(const Assessment& assessment, RateUnit unit);
std::string describe_common_cause(const Assessment& assessment);

}  // namespace commgauge
