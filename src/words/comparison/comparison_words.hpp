// The sentences of a comparison. A history shares those about sweeps and set-ups.
#pragma once

#include "analysis/compare/compare.hpp"
#include "commgauge/comparison.hpp"

namespace commgauge {

// "allreduce on 16 ranks (in place)".
std::string describe(const SweepKey& sweep);

// "from" a host that sends.
std::string_view preposition_before_host(Direction direction);

// In alphabetical order.
std::vector<Difference> describe_differences(const std::vector<SetUpDifference>& differences);
Difference describe_difference(const SetUpDifference& difference);
Difference describe_device_difference(const DeviceDifference& difference);

Change describe_change(const SweepChange& change);
std::string describe_warning(const comparability::Warning& warning);
std::vector<Coverage> describe_coverage(const ComparisonFacts& facts);

Comparison describe_comparison(const ComparisonFacts& facts);

}  // namespace commgauge
