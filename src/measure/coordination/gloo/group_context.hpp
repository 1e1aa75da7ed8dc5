#pragma once

#include <gloo/context.h>

#include "measure/coordination/gloo/connections.hpp"

namespace commgauge {

// What Gloo's collectives run on, for some of the job's ranks in any order. All groups share one
// connection for each two ranks, so making one costs no traffic. Every call blocks, so two ranks
// meet in the same order in all their groups, and messages need no mark of theirs.
std::shared_ptr<gloo::Context> group_context(Connections& connections, int own_place,
                                             std::vector<int> ranks);

}  // namespace commgauge
