// A placement in words, and the switches as Slurm reads them.
#pragma once

#include <string>
#include <vector>

#include "analysis/place/placement.hpp"

namespace commgauge {

std::vector<std::string> warnings_of(const Placement& placement, RateUnit unit);
// What was chosen, and what it gains over the first hosts by name.
std::string describe_gain(const Placement& placement, const Assessment& assessment);
// Why there are too few hosts.
std::string describe_lack(const Placement& placement, const Assessment& assessment,
                          std::size_t count);

// How topology_conf() starts, which tells its files from those of a site.
inline constexpr std::string_view written_topology_mark = "# The switches as commgauge saw them.";
// For the tree plug-in. It leaves out names that are no host's.
std::string topology_conf(const std::vector<RailMap>& rails);

}  // namespace commgauge
