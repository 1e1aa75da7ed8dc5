// Changes in a matrix of links, where a link's neighbours are the other links.
#pragma once

#include "analysis/compare/changes.hpp"
#include "analysis/compare/shifts.hpp"

namespace commgauge {

// Links that have a single size, which changed by much, and whose matrix shows that it is no noise.
std::vector<const Profile*> large_link_changes(const std::vector<const Profile*>& matrix,
                                               const Judge& judge);

// Links that changed together, with all others or with those of one host. Alone, each would be one
// of too many tests.
std::vector<const Profile*> shared_link_changes(const std::vector<const Profile*>& matrix,
                                                const Judge& judge);

// One change for all the links of the matrix, or for those of one host, where most of them share
// it.
std::vector<SweepChange> merge_link_changes(std::vector<SweepChange> changes,
                                            const std::vector<const Profile*>& matrix);

}  // namespace commgauge
