// Collects where and with what the job runs.
#pragma once

#include "measure/job/context.hpp"

namespace commgauge {

// Rank 0 gets the hosts, ranks, libraries, settings and Slurm's facts. The others get nothing.
Provenance survey(RankContext& context);

// Rank 0 gets, for each rank, how far its host's counters have risen since the survey.
std::vector<Facts> gather_counter_rises(RankContext& context);

}  // namespace commgauge
