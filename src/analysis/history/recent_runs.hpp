// A folder of nights holds faults that are long gone. A diagnosis is about the cluster as it is.
#pragma once

#include "commgauge/diagnosis.hpp"
#include "results/runs.hpp"

namespace commgauge {

struct RecentRuns {
  Results results;                  // without the runs that later ones have overtaken
  std::vector<RunStamp> overtaken;  // in order; those without a time come first
  // Indices into `results.unread`, of damaged files that are as old. They now count as absent.
  std::vector<std::size_t> overtaken_unread;
};

RecentRuns recent_runs(Results results, const DiagnoseOptions& options);

}  // namespace commgauge
