// Holds hosts that each ran collectives by themselves against each other.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

// Returns the launches that the coverage now speaks of.
std::set<int> examine_fleet(const Results& results, Assessment& assessment);

// The hosts that it judged, if nothing in the input crosses the network. A verdict can then rest on
// them, as on the pairs inside one host.
Names hosts_of_lone_fleet(const Assessment& assessment);

}  // namespace commgauge
