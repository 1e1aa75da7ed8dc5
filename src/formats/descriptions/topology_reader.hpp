#pragma once

#include <filesystem>
#include <vector>

namespace commgauge {

// The files that a topology.conf includes, at any depth, as far as it can be read. None for a pipe,
// which can be read only once.
std::vector<std::filesystem::path> files_included_by(const std::filesystem::path& topology);

}  // namespace commgauge
