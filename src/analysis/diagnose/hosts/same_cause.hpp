// Whether two hosts have the same thing wrong with them.
#pragma once

#include "analysis/diagnose/facts/host_facts.hpp"

namespace commgauge {

// What shows it on each, and the settings behind it, may differ.
bool is_same_cause(const KnownCause& one, const KnownCause& other);

}  // namespace commgauge
