// Results that were printed into a log, as a pod's are: among other lines, and perhaps each behind
// a launcher's label or a time.
#pragma once

#include <istream>
#include <string>
#include <string_view>

#include "commgauge/results.hpp"

namespace commgauge {

bool has_printed_results(std::string_view start);
// A job that was restarted has printed several.
Results read_printed_results(std::istream& in, const std::string& name);

// Whether it is one whole JSON document, with no log in or after it.
bool holds_only_json(std::istream& in);

}  // namespace commgauge
