#pragma once

#include "analysis/diagnose/facts/remarks.hpp"

namespace commgauge {

// Error counters that rose during the run, and packets that TCP had to send again.
void warn_of_counters(const Provenance& run, std::vector<Warning>& warnings);

}  // namespace commgauge
