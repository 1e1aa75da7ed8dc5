// Finds the runs among the inputs, and keeps of each dated file only its outline.
#pragma once

#include "commgauge/formats.hpp"
#include "results/run_outline.hpp"

namespace commgauge {

// It takes the inputs of read_inputs(), and throws as that does. What is taken from the shelf has
// each launch once, however many copies there are. `options` must outlive the shelf.
RunShelf shelve_inputs(const std::vector<std::string>& inputs, const InputOptions& options);

// The same for results that have been read.
RunShelf shelve(Results results);

}  // namespace commgauge
