// What ranks tell each other of themselves, as the JSON that a result file holds.
#pragma once

#include <string>

#include "commgauge/results.hpp"

namespace commgauge {

std::string json_of(const Hardware& hardware);
std::string json_of(const RankInfo& rank);
RankInfo rank_from_json(const std::string& text);

}  // namespace commgauge
