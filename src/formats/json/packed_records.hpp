// Many records as columns. What they repeat is kept once, in a list of forms and one of endpoints.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/json/json_mapping.hpp"

namespace commgauge {

// The text of one JSON object.
std::string pack_block(std::span<const Record> records);

void unpack_block(const Json& block, Record (*decode_form)(const Json&),
                  std::vector<Record>& records);

}  // namespace commgauge
