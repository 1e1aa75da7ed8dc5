// What the other tools' layouts have no place for, our writers put in a comment that we read back.
#pragma once

#include <string>
#include <string_view>

#include "commgauge/record.hpp"

namespace commgauge {

inline constexpr std::string_view annotation_mark = "# commgauge: ";

// A record with the status ok and no time describes the rows that follow. Any other is a row
// itself. Only a row of 0 bytes keeps its time, which a rate cannot express.
std::string annotation_of(const Record& record);
Record parse_annotation(std::string_view line);

}  // namespace commgauge
