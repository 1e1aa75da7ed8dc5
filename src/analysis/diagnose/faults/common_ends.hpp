// For a second look at links, where each has its own expectation and only a plain gap counts.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

namespace commgauge {

struct Observation {
  const Link* link = nullptr;
  double measured = 0;  // GB/s, or microseconds
  double expected = 0;
  bool is_bad = false;
};

struct Culprit {
  std::vector<std::size_t> endpoints;  // one, or the two of a pair
  Direction direction = Direction::both;
  std::vector<Observation> evidence;
};

// The endpoints whose links are nearly all bad, and then the bad pairs that those leave.
std::vector<Culprit> find_culprits(const LinkMatrix& matrix,
                                   const std::vector<Observation>& observations, bool directed);

Links links_of(const std::vector<Observation>& observations);

// The fault is not constant; the caller gives it its pattern.
Fault& blame_culprit(MatrixDiagnosis& diagnosis, const Culprit& culprit, Metric metric);

}  // namespace commgauge
