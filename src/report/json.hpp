#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

namespace commgauge {

using Json = nlohmann::ordered_json;

// Names from users' files need not be valid UTF-8.
inline void print_json(std::ostream& out, const Json& json) {
  out << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace commgauge
