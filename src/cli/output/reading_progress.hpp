// Reports the reading of inputs to the progress display.
#pragma once

#include "commgauge/formats.hpp"

namespace commgauge::cli {

// The stage of a command that is not reading.
inline constexpr const char* analysing = "analysing";

ReadObserver& reading_progress();

}  // namespace commgauge::cli
