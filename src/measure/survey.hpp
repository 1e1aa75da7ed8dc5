// Collects where and with what the job runs.
#pragma once

#include "measure/job.hpp"

namespace commgauge {

// Rank 0 gets the hosts, ranks, libraries, settings and Slurm's facts. The others get nothing.
Provenance survey(Job& job);

}  // namespace commgauge
