// The words for peer_facts.hpp.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

// The summary has no full stop. The rest are whole sentences.
std::string summary_of(const pattern::SlowerThanFleet& pattern, const Fault& fault);
std::string next_step_of(const pattern::SlowerThanFleet& pattern, const Fault& fault);
std::string describe_alternative(const alternative::UnlikeConditions& alternative);
std::string describe_reason(const PeerReason& reason, const Names& hosts, RateUnit unit);
std::string describe_warning(const PeerWarning& warning);
// Of a verdict with no pair and no line rate behind it.
std::string describe_basis_without_pairs(const Assessment& assessment);

}  // namespace commgauge
