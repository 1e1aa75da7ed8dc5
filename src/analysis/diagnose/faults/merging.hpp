// Folds faults that have one cause into one.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

namespace commgauge {

// All the rails of a host become that host, and all the endpoints of a leaf that leaf.
void merge_shared_faults(MatrixDiagnosis& diagnosis);

// A fault that shows in several layers or metrics is kept where it shows first. Then the worst
// faults are put first.
void merge_and_rank(std::vector<Fault>& faults);

// Sums up more than a few faults.
void find_common_cause(Assessment& assessment);

}  // namespace commgauge
