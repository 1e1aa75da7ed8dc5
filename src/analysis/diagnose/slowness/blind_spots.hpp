// The endpoints and pairs in which a fault would have to be largest to be found.
#pragma once

#include "analysis/diagnose/slowness/search.hpp"

namespace commgauge {

struct BlindSpot {
  double gap = 0;  // that the search's limits ask for here, on the scale of a Graph
  Label src;       // an endpoint that is slow one way has only one of these
  Label dst;
};

// Each with the widest gap first.
struct BlindSpots {
  std::vector<BlindSpot> endpoints;
  std::vector<BlindSpot> pairs;
  SureCap cap;  // the others are for faults that scale a rate
};

// After the searches, so that what they blamed is left out.
void add_blind_spots(const SlownessSearch& search, double pair_floor, BlindSpots& spots);

}  // namespace commgauge
