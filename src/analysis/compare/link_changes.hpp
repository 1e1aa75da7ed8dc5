// Which links of a matrix changed, where a link's neighbours are the other links.
#pragma once

#include "analysis/compare/shifts.hpp"

namespace commgauge {

// Links that have a single size, which changed by much, and whose matrix shows that it is no noise.
std::vector<const Profile*> large_link_changes(const std::vector<const Profile*>& matrix,
                                               const Judge& judge);

// Links that changed together, with all others or with those of one endpoint. Alone, each would be
// one of too many tests.
std::vector<const Profile*> shared_link_changes(const std::vector<const Profile*>& matrix,
                                                const Judge& judge);

}  // namespace commgauge
