#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// The NICs of a typical host that carried this path's traffic, if the results show them.
std::optional<int> measured_nics(const Results& results, BackendKind backend, MemoryKind memory);

}  // namespace commgauge
