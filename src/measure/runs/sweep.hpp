// One operation over a range of sizes.
#pragma once

#include <vector>

#include "measure/engine/trial.hpp"
#include "measure/runs/connected_groups.hpp"

namespace commgauge {

struct Sweep {
  Task task;                 // all but its size and this rank's place
  std::vector<Bytes> sizes;  // ascending
  Bytes window_bytes = 0;    // the window shrinks to keep within this
  Effort effort;
  // Whether to leave out the sizes that the budget has no room for, or measure each at least once.
  bool may_drop_sizes = false;
  bool must_show_bandwidth = false;  // no size is dropped until one does, whatever the budget
  bool is_recheck = false;
  bool overlaps = false;  // each size then runs again, beside as much computation as it took
  Label test;

  [[nodiscard]] Task task_at(Bytes bytes) const;
  // A guess at how long one step of every size takes, in a unit that only compares sweeps.
  [[nodiscard]] double relative_work() const;
};

void run_sweep(RankContext& context, const ConnectedGroups& connected, const Sweep& sweep,
               double budget_s);

// The record of a task that these groups ran or would have run. It is not collective.
Record placed(Record record, const Groups& groups, const Roster& roster, int slowest_rank = -1);

}  // namespace commgauge
