// The diagnosis, as far as its decisions. diagnose() puts that into words.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"
#include "analysis/matrix/link_matrix.hpp"

namespace commgauge {

Assessment assess(const Results& results, const DiagnoseOptions& options = {});
// For a caller that has the link_matrices() of the results already.
Assessment assess(const Results& results, const DiagnoseOptions& options,
                  std::span<const LinkMatrix> matrices);

// The hosts that are not at fault themselves, in the order of the user's topology or the learnt
// switches. Empty if they all lie on one.
Names hosts_by_switch(const Assessment& assessment, const DiagnoseOptions& options);

}  // namespace commgauge
