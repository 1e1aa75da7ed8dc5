// Reads many runs without ever holding more than a few.
#pragma once

#include "commgauge/formats.hpp"
#include "results/runs.hpp"

namespace commgauge {

using TakeRun = std::function<void(const RunStamp& stamp, const Results& run)>;

// Calls `take` for each run, in no order and from several threads. Gives the files that had none,
// and throws InputError only if an input does not exist or nothing at all can be read.
std::vector<Coverage> read_runs(const std::vector<std::string>& inputs, const InputOptions& options,
                                const TakeRun& take);

}  // namespace commgauge
