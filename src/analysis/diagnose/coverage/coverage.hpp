// What a diagnosis covers.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

namespace commgauge {

// Returns the hosts that have figures in the matrix.
std::vector<Label> cover_pairs(const MatrixDiagnosis& diagnosis);
// Launches that did not finish, what they planned and lack, and records without a result.
void cover_runs(const Results& results, Assessment& assessment);
// Files that gave no records. A host whose every run crashed is a fault.
void cover_inputs(const Results& results, const Hosts& measured, Assessment& assessment);
// The hosts of the topology that are not among `hosts`.
void cover_topology(const Results& results, const Topology& topology, const Hosts& hosts,
                    Assessment& assessment);

}  // namespace commgauge
