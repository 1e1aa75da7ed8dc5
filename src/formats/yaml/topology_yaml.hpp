// Slurm's topology.yaml. It is a library of its own, so that programs which link the formats need
// no libyaml.
#pragma once

#include <filesystem>

#include "commgauge/topology.hpp"

namespace commgauge {

// topology.yaml if its name ends so, and else topology.conf. Errors are InputError.
Topology read_slurm_topology(const std::filesystem::path& path);

}  // namespace commgauge
