// Runs a training step's collectives in their groups, with its compute as timed waits.
#pragma once

#include "commgauge/workload.hpp"
#include "measure/job/context.hpp"
#include "measure/patterns/task.hpp"

namespace commgauge {

struct ReplayRequest {
  JobLayout layout;
  std::vector<Work> work;
  Path path;
  std::optional<int> steps;
  double budget_s = 0;
};

// Throws InputError on every rank if the buffers cannot fit.
void validate_replay(const RankContext& context, const ReplayRequest& request);

// The median time of a step in microseconds, or 0 if an operation gave wrong data.
double run_replay(RankContext& context, const ReplayRequest& request);

}  // namespace commgauge
