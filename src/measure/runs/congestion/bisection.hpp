// What the fabric carries when every host exchanges data with one other.
#pragma once

#include "measure/runs/congestion/congestion.hpp"

namespace commgauge {

// Random pairings, the worst that a search finds, and one pair of hosts alone.
void measure_bisection(RankContext& context, const CongestionPlan& plan, double budget_s);

}  // namespace commgauge
