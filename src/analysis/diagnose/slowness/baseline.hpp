// What each edge should reach, judging by the edges like it.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "analysis/matrix/switches.hpp"

namespace commgauge {

using Block = std::pair<std::size_t, std::size_t>;  // from one switch to another

// Of one edge, while few pairs ran.
struct LightLook {
  double speed = -std::numeric_limits<double>::infinity();  // the best
  int count = 0;
  bool was_alone = false;
};

// Of pairs that ran a few at a time; of those between switches, if there are any.
struct LightLevel {
  double speed = 0;
  double noise = 0;
  double gain = 0;     // over the same pairs among all others
  double fastest = 0;  // that some pairs reach beyond noise, as inside a leaf
  std::size_t pairs = 0;
  std::vector<LightLook> looks;  // by edge
};

struct Baseline {
  double top = 0;                   // the speed inside a switch, or of all edges if there is one
  std::optional<double> across;     // between switches
  std::optional<double> in_pod;     // between the switches of one pod, if there is a third tier
  std::optional<double> far;        // between pods, here or else on the other rails
  std::optional<double> elsewhere;  // what the other rails lose between their nearest switches
  std::optional<double> far_elsewhere;  // and between their pods
  double lowest = 0;  // that a fifth of the pairs lie below, on the usual rail if there are several
  std::vector<double> floors;      // likewise of each node, if there are gaps in the data
  std::map<Block, double> blocks;  // those with enough edges to have a level of their own
  double top_noise = 0;
  double across_noise = 0;
  // How far below their level many edges between switches fall because pairs share the uplinks.
  double contention = 0;
  std::optional<LightLevel> light;

  [[nodiscard]] double noise(bool top_tier) const { return top_tier ? top_noise : across_noise; }
  // What an edge between switches should reach, whatever its own two switches do.
  [[nodiscard]] double level_across(const Switches& switches, const Edge& edge) const;
};

// Both set each edge's `expected` and `top`.
Baseline expect_by_tier(Graph& graph, const Switches& switches);
// A fault can hide a rail's tiers, or pass for one. The other rails show what is usual.
void compare_with_other_rails(const std::vector<Baseline*>& rails);
// Sets `expected` again, after that.
void expect_across(Graph& graph, const Switches& switches, Baseline& baseline);
// For links inside hosts: each is held against the same two local ranks on the other hosts.
Baseline expect_by_position(Graph& graph, const LinkMatrix& matrix);

}  // namespace commgauge
