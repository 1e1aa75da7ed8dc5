// One event is one entry. A slow link shows in its pairs, in every collective that crosses it and
// in the diagnosis, and all of that is told under its cause.
#pragma once

#include "analysis/history/history.hpp"

namespace commgauge {

// The events of `history` must be in the order of their runs, and stay so.
void join_events(const std::vector<RunDigest>& runs, History& history);

}  // namespace commgauge
