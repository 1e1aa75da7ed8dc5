// NCCL tells only its log which transport and NICs it uses, so the log is read as it is written.
#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// Turns the log on. It must come before NCCL's first line. What the user's own NCCL_DEBUG asks for
// still goes to their NCCL_DEBUG_FILE, or else to standard error.
void watch_nccl_log();

// Nothing until a communicator has started.
std::optional<Route> nccl_route();

}  // namespace commgauge
