// What each edge should reach, judging by the edges like it.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "analysis/matrix/switches.hpp"

namespace commgauge {

using Block = std::pair<std::size_t, std::size_t>;  // from one switch to another

struct Baseline {
  double top = 0;                  // the speed inside a switch, or of all edges if there is one
  std::optional<double> across;    // between switches
  std::map<Block, double> blocks;  // those with enough edges to have a level of their own
  double top_noise = 0;
  double across_noise = 0;
  // How far below their level many edges between switches fall because pairs share the uplinks.
  double contention = 0;

  [[nodiscard]] double noise(bool top_tier) const { return top_tier ? top_noise : across_noise; }
};

// Both set each edge's `expected` and `top`.
Baseline expect_by_tier(Graph& graph, const Switches& switches);
// For links inside hosts: each is held against the same two local ranks on the other hosts.
Baseline expect_by_position(Graph& graph, const LinkMatrix& matrix);

}  // namespace commgauge
