// The catalogue of JSON inputs. A new one is a reader and a line in json_formats.cpp.
#pragma once

#include <variant>

#include "formats/logs/log.hpp"

namespace commgauge {

struct JsonFormat {
  // Results as they stand, or another tool's log that is still to be put on our convention.
  using Content = std::variant<Results, Log>;

  // By the start of the file, which may be cut off anywhere.
  bool (*recognises)(std::string_view start);
  Content (*read)(std::istream& in, const std::string& name);
};

// Null if the file is no JSON object, or none that we know.
const JsonFormat* json_format_of(std::string_view start);

}  // namespace commgauge
