// A layout, as each framework is told of it.
#pragma once

#include "analysis/plan/search.hpp"

namespace commgauge {

// Its title, and its flags or why it has none.
std::pair<std::string, std::string> framework_flags(Framework framework, const TrainingJob& job,
                                                    const LayoutEstimate& estimate);

}  // namespace commgauge
