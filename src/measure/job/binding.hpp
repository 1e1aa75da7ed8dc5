// Where this process may run, from hwloc.
#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// Fills in the CPUs, NUMA nodes and core count. What cannot be read stays empty.
void read_binding(RankInfo& rank);

}  // namespace commgauge
