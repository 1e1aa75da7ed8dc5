// The commands that take faulty hosts out of service. They are only ever printed.
#pragma once

#include <iosfwd>

#include "commgauge/diagnosis.hpp"

namespace commgauge {

enum class Scheduler : std::uint8_t { slurm, kubernetes };

// A line for a shell, for each host that the diagnosis says to drain. Any other finding
// becomes a comment.
void write_drain_commands(std::ostream& out, const Diagnosis& diagnosis, Scheduler scheduler);

}  // namespace commgauge
