// Folds findings that have one cause into one.
#pragma once

#include "analysis/diagnose/findings/matrix_diagnosis.hpp"

namespace commgauge {

// All the rails of a host become that host, and all the endpoints of a leaf that leaf.
void merge_siblings(MatrixDiagnosis& diagnosis);

// A fault that shows in several layers or metrics is kept where it shows first. Then the worst
// findings are put first.
void merge_and_rank(std::vector<Finding>& findings);

// Sums up more than a few findings.
void find_common_cause(Diagnosis& diagnosis);

}  // namespace commgauge
