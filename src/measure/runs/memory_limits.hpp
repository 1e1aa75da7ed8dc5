// Refuses work that cannot fit, before anything is allocated.
#pragma once

#include <vector>

#include "measure/runs/connected_groups.hpp"

namespace commgauge {

// The most that one rank's window of messages may take, on the tightest rank.
Bytes window_allowance(const RankContext& context, Path path);

// Such as "needs 9 GiB of memory ...", or "" if `task` fits. The same on every rank.
std::string lack_of_memory(const RankContext& context, const Task& task, const Groups& groups);

// Throws InputError on every rank if any host or GPU lacks the memory for `task`.
void require_memory(const RankContext& context, const Task& task, const Groups& groups);

}  // namespace commgauge
