// What pairs reach when `check` runs only a few of them at a time.
#pragma once

#include "analysis/diagnose/slowness/baseline.hpp"

namespace commgauge {

struct LightLook {
  double speed = -std::numeric_limits<double>::infinity();  // the best
  int count = 0;
  bool was_alone = false;
};

LightLook light_look_at(const Graph& graph, const Edge& edge);

// Sets the baseline's `light`, once the edges have their tiers.
void expect_under_light_load(Graph& graph, const Switches& switches, Baseline& baseline);

}  // namespace commgauge
