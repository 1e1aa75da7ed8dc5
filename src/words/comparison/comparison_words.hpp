// The sentences of a comparison. A history shares those about sweeps and set-ups.
#pragma once

#include "analysis/compare/compare.hpp"
#include "commgauge/comparison.hpp"
#include "words/comparison/trend_words.hpp"

namespace commgauge {

// "allreduce on 16 ranks (in place)".
std::string describe(const SweepKey& sweep);

// "from" a host that sends.
std::string_view preposition_before_host(Direction direction);

// In alphabetical order.
std::vector<Difference> describe_differences(const std::vector<SetUpDifference>& differences);
// "nccl from 2.21 to 2.22, hosts (h2 removed)". The hardware comes first.
std::string describe_set_up_changes(const std::vector<SetUpDifference>& differences);
Difference describe_device_difference(const DeviceDifference& difference);

// "12% slower" or "4.0 times faster".
std::string describe_time_ratio(double time_ratio);
// "timed out (no answer from rank 3)".
std::string describe_failure(Status status, Label reason);
// "allreduce on 8 hosts, 1 MiB".
std::string describe(const MainFigure& figure);

Change describe_change(const SweepChange& change);
std::string describe_warning(const comparability::Warning& warning);
std::vector<Coverage> describe_coverage(const ComparisonFacts& facts);

TrendWords describe_verdict(const ComparisonFacts& facts);
Comparison describe_comparison(const ComparisonFacts& facts);

}  // namespace commgauge
