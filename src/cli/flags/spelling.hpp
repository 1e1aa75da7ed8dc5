#pragma once

#include <string>
#include <vector>

namespace commgauge::cli {

// The name that a word starts, or misses by a slip or two of the hand. Empty if none is that near.
std::string nearest_spelling(const std::string& word, const std::vector<std::string>& names);

}  // namespace commgauge::cli
