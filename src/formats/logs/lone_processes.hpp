// A benchmark that was built without MPI, or for another, runs alone in each process of its launch.
// Each prints a healthy table, and nothing has crossed the network.
#pragma once

#include "formats/logs/log.hpp"

namespace commgauge {

// Adds a gap where the log shows that, and a remark where it could be so. The rows must be
// placed.
void flag_lone_processes(Log& log);

}  // namespace commgauge
