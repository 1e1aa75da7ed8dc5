// Bad pairs that run from every endpoint of one set to every endpoint of another have one cause,
// which lies between the two sets.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

namespace commgauge {

struct Cut {
  std::vector<std::size_t> near;  // the smaller set
  std::vector<std::size_t> far;
  Direction direction = Direction::both;  // as seen from `near`
  Links links;
};

// With `undirected`, each link stands for both directions.
std::vector<Cut> find_cuts(const Links& bad, bool undirected);

Fault& blame_cut(MatrixDiagnosis& diagnosis, const Cut& cut, Symptom symptom);

}  // namespace commgauge
