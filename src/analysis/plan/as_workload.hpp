#pragma once

#include "analysis/plan/estimate.hpp"

namespace commgauge {

// The work of the slowest stage, as `step` reads it. The host's pace and the ring of context
// parallelism have no place there, and count as compute. Throws InputError if it has too many rows.
Workload workload_of(const TrainingJob& job, const LayoutEstimate& estimate);

}  // namespace commgauge
