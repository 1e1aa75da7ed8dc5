// Which runs a diagnosis of several used, and for which hosts.
#pragma once

#include "analysis/history/recent_runs.hpp"

namespace commgauge {

// Such as "Used the latest run, nights/9.json (2026-03-10 02:00 UTC)." Empty if there was only one.
std::string describe_latest_night(const RecentRuns& recent);

// The earlier runs that count, and those that were left out.
std::vector<Coverage> describe_earlier_nights(const RecentRuns& recent);
std::vector<Coverage> describe_unused_runs(const RecentRuns& recent);

// The diagnosis, with all of those, and with the run of each finding that is not from the latest.
Diagnosis describe(const RecentRuns& recent, RateUnit unit);

}  // namespace commgauge
