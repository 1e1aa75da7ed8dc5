// The flows that no port explains, each with what its path is taken to be.
#pragma once

#include "analysis/diagnose/model/model.hpp"

namespace commgauge {

enum class PathState : std::uint8_t { good, collided, undecided, bad };

// There may be millions.
struct [[gnu::packed]] PathFlow {
  FlowIndex flow = 0;
  float expected = 0;
  bool may_collide = false;
  PathState state = PathState::good;
};

struct Paths {
  const Flows& flows;
  double limit = 0;  // the least shortfall that makes a flow slow
  std::vector<PathFlow> all = {};
  std::size_t near_misses = 0;  // beyond the noise, but within that limit
  double lowest_level = 0;      // that any flow is expected to reach
  double relief = 0;            // by which retests beat the usual flow between leaves
  bool is_busy = false;         // flows have met
  double reach = 0;             // the deepest shortfall that this explains

  [[nodiscard]] double shortfall(const PathFlow& path) const {
    return path.expected - flows.all[path.flow].best;
  }
  [[nodiscard]] double first_shortfall(const PathFlow& path) const {
    return path.expected - flows.all[path.flow].first;
  }
  [[nodiscard]] double deepest_excused() const { return std::max(limit, is_busy ? reach : 0); }
};

// In the order in which they run.
Paths expect_of_paths(const FabricModel& model);
void blame_flapping(FabricModel& model, const Paths& paths);
// Sets the state of each flow that is still unexplained.
void tell_collisions_from_faults(const FabricModel& model, Paths& paths);
void retest_collisions(const FabricModel& model, const Paths& paths);

}  // namespace commgauge
