#pragma once

#include "analysis/history/recent_runs.hpp"

namespace commgauge {

// The recent results, whose `unread` says which runs were left out.
Results with_overtaken_runs_noted(RecentRuns recent);

}  // namespace commgauge
