// Puts the changes of single links down to the places that explain them, as the diagnosis would.
#pragma once

#include "analysis/compare/changes.hpp"
#include "analysis/compare/matching.hpp"

namespace commgauge {

enum class Certainty : std::uint8_t { decided, undecided };

// One change for each endpoint, group or rail whose links share it, or for the whole matrix. The
// others stay changes of one pair. `least` is the threshold, as a logarithm.
std::vector<SweepChange> merge_link_changes(std::vector<SweepChange> changes,
                                            const std::vector<const Profile*>& matrix, double least,
                                            Certainty certainty);

}  // namespace commgauge
