// A NIC that is far under its line rate, with all the others, says nothing of its own cable.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

// Where the whole cluster has failed against its line rate, turns the faults of hosts and paths
// that are only somewhat slower still into a warning. The cluster's fault keeps them uncleared.
void excuse_hosts_of_slow_cluster(Assessment& assessment);

}  // namespace commgauge
