// The outline of a result file, for a small part of what reading it costs.
#pragma once

#include <filesystem>

#include "results/run_outline.hpp"

namespace commgauge {

// Nothing unless the file is whole, is laid out as we write it, and holds one run that has a time.
std::optional<RunOutline> skim_result_file(const std::filesystem::path& file);

}  // namespace commgauge
