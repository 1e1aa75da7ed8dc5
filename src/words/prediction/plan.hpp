// The wording of what limits a plan.
#pragma once

#include "analysis/plan/calibration.hpp"
#include "analysis/plan/frameworks.hpp"
#include "analysis/plan/unchecked_features.hpp"

namespace commgauge {

// It follows the name of the file of runs.
std::string describe(const CalibrationWarning& warning);

// Such as "experts" or "a sliding window".
std::vector<std::string> describe(const std::vector<UncheckedFeature>& features,
                                  const GpuType& gpu);

// It follows "does not support".
std::string_view describe(LayoutFeature feature);

}  // namespace commgauge
