// Which runs are judged together. A night is one occasion of measuring, at whatever hour: launches
// that follow each other at once, and the files that share out its pairs or tools.
#pragma once

#include "results/run_outline.hpp"

namespace commgauge {

// Runs further apart are never parts of one night, unless each is too small to be judged alone.
inline constexpr double longest_night_s = 12 * 3600;

// The indices of the runs that may share a night, the latest day first. Those without a time are in
// the first. It needs no run to be read.
std::vector<std::vector<std::size_t>> days_of(std::span<const RunOutline> runs);

// The nights of one such day, the latest first.
std::vector<Results> nights_of(Results day);

// The last run of a night alone, if it measured again what the others had.
std::optional<Results> last_repeat_of(const Results& night);

// The runs of a night, the earliest first. Those without a time come before all others.
std::vector<RunPart> runs_in_order(const Results& results);

}  // namespace commgauge
