// The one place that gives a verdict, and says who is cleared, excluded and drained.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

// Sets the decisions, and the action of each fault, once all else is known. Of `hosts`, only those
// that were `measured` can be cleared.
void decide(const Hosts& hosts, const Hosts& measured, Assessment& assessment);

}  // namespace commgauge
