// The words for host_facts.hpp.
#pragma once

#include "analysis/diagnose/facts/fault.hpp"

namespace commgauge {

// The summary has no full stop, and the next step has one.
std::string summary_of(const HostPattern& pattern, const Fault& fault);
std::string next_step_of(const HostPattern& pattern, const Fault& fault);

// Clauses, with no full stop.
std::string describe_sign(const HostSign& sign, RateUnit unit);
std::string describe_subject(const HostSubject& subject);
std::string describe(const PortRateReached& reached, RateUnit unit);

// Whole sentences.
std::string describe_alternative(const HostAlternative& alternative);
std::string describe_hint(const Hint& hint);
std::string describe_reason(const HostReason& reason, const Names& hosts, RateUnit unit);
std::string describe_warning(const HostWarning& warning, RateUnit unit);
std::string describe_property(const HostProperty& property);

}  // namespace commgauge
