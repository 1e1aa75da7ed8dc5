// What the diagnosis says of the fabric's shape: its leaves, its pods and what crossing them costs.
#pragma once

#include "analysis/diagnose/slowness/search.hpp"

namespace commgauge {

// Adds one rail's leaves to its matrix's diagnosis.
void note_leaves(const SlownessSearch& rail, const Switches& leaves);
// After all rails have been noted.
void describe_fabric(const std::vector<SlownessSearch>& rails);
// Hands the leaves and the slight losses of a matrix to the whole diagnosis.
void publish_fabric(const MatrixDiagnosis& diagnosis);

}  // namespace commgauge
