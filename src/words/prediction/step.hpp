// The wording of a step's faults and overlaps. training.hpp declares that of its warnings.
#pragma once

#include "analysis/load/overlap.hpp"
#include "commgauge/training.hpp"

namespace commgauge {

std::string describe(const NetworkFault& fault);
// Its hosts, or "one NIC" for a what-if.
std::vector<std::string> describe_places(const NetworkFault& fault);
// A warning for each fault that is not priced.
std::vector<std::string> describe_unpriced(const ExtractedFaults& faults);

// "allreduce of 64 MiB (nccl, cuda memory)".
std::string describe(const MeasuredOverlap& overlap);

}  // namespace commgauge
