// Keeps every rank exchanging verified data with one partner after another, and records the times
// at which that stalled or slowed.
#pragma once

#include "measure/runs/links.hpp"

namespace commgauge {

// On the meter's path, and among its endpoints.
void run_soak(RankContext& context, LinkMeter& meter, double duration_s);

}  // namespace commgauge
