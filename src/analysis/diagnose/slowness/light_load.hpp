// What pairs reach when `check` runs only a few of them at a time.
#pragma once

#include "analysis/diagnose/slowness/baseline.hpp"

namespace commgauge {

// Sets the baseline's `light`, once the edges have their tiers.
void expect_under_light_load(Graph& graph, const Switches& switches, Baseline& baseline);

}  // namespace commgauge
