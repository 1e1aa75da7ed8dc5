// Tells the formats of text apart. A new one is a reader and a line in catalogue.cpp.
#pragma once

#include <variant>

#include "commgauge/formats.hpp"
#include "formats/logs/log.hpp"

namespace commgauge {

// Results as they stand, or another tool's log that is still to be put on our convention.
using Content = std::variant<Results, Log>;

// `start` is the beginning of `in`, cut off anywhere. What no format knows is a log without runs.
Content read_content(std::string_view start, std::istream& in, const std::string& name,
                     const InputOptions& options);

}  // namespace commgauge
