// One operation on the measuring hosts, in quiet and under load by turns, so that whatever else
// changes falls on both alike.
#pragma once

#include "measure/runs/congestion/load.hpp"

namespace commgauge {

void run_probe(RankContext& context, const ConnectedGroups& measuring, Load& load, const Task& task,
               const Effort& effort, double budget_s);

}  // namespace commgauge
