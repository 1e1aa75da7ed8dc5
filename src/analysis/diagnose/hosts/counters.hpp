#pragma once

#include "analysis/diagnose/hosts/disturbances.hpp"

namespace commgauge {

// 0 if it is not known.
double rise_of(const RankInfo& rank, const std::string& counter);

// Error counters that rose during the run, and packets that TCP had to send again. What points at
// one host is a cause, and the rest are warnings.
void examine_counters(const Provenance& run, const Sites& sites, const Topology& topology,
                      Disturbances& found, std::vector<Warning>& warnings);

}  // namespace commgauge
