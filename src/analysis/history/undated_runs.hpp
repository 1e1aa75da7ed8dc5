// Files without times may be nights, or repeats of one hour.
#pragma once

#include "commgauge/diagnosis.hpp"
#include "results/runs.hpp"

namespace commgauge {

// Takes out, and names, the failing ones whose hosts have been well in the many files since.
std::vector<RunStamp> drop_past_episodes(Results& results, const DiagnoseOptions& options);

}  // namespace commgauge
