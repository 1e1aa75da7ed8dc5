#pragma once

#include "commgauge/units.hpp"

namespace commgauge {

// What the processes of this job on this host may still allocate, all together.
Bytes available_memory();

}  // namespace commgauge
