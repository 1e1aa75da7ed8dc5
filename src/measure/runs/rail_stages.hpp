// The stages of `check` that load every rail of a host at once, as a training job does.
#pragma once

#include "measure/runs/rechecks.hpp"

namespace commgauge {

// Each host sends to its two neighbours in turn: rail to rail, or with `across_rails` each rail to
// the next. A suspect then runs once more with a sound host, while the rest are quiet.
void measure_all_rails(RankContext& context, LinkMeter& meter, CheckPhase phase,
                       const SuspectFinder& find, double budget_s);

}  // namespace commgauge
