// The share of a collective that computation hides, as `bench --overlap`, OSU or IMB measured it.
#pragma once

#include "commgauge/results.hpp"
#include "commgauge/workload.hpp"

namespace commgauge {

struct MeasuredOverlap {
  double share = 0;
  std::vector<Operation> ops;      // that it is the median of
  const Record* record = nullptr;  // one of theirs, for its size and path
};

// Those whose overlap stands for such a group's.
std::vector<Operation> overlapping_operations(Parallelism group);

// Of those operations: on GPUs if it can be, on the most ranks and at the largest size.
// Nothing if none of them has an overlap. It points into `results`.
std::optional<MeasuredOverlap> overlap_for(const Results& results, Parallelism group);

}  // namespace commgauge
