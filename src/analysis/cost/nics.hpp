#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// The NICs of a typical host that carried this path's traffic, if the results show them.
std::optional<int> measured_nics(const Results& results, BackendKind backend, MemoryKind memory);

// NVLink between hosts, as in a rack of GB200.
struct NvlinkReach {
  int hosts = 1;           // of the largest domain
  bool uses_nics = false;  // some of the path's traffic went through a NIC
};

NvlinkReach nvlink_reach(const Results& results, BackendKind backend);

}  // namespace commgauge
