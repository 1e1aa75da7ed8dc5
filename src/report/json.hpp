#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "commgauge/coverage.hpp"
#include "commgauge/names.hpp"

namespace commgauge {

using Json = nlohmann::ordered_json;

// Names from users' files need not be valid UTF-8.
inline void print_json(std::ostream& out, const Json& json) {
  out << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

// The text of its members alone, for a document that has more.
inline std::string members_of(const Json& object) {
  const std::string text = object.dump(1, ' ', false, Json::error_handler_t::replace);
  return text.substr(2, text.size() - 4);
}

// Six digits, or null.
inline Json figure(std::optional<double> value) {
  return value ? Json::parse(fmt::format("{:.6g}", *value)) : Json();
}

inline Json coverage_json(const std::vector<Coverage>& coverage) {
  Json list = Json::array();
  for (const Coverage& entry : coverage) {
    list.push_back(
        {{"subject", entry.subject}, {"status", name_of(entry.status)}, {"reason", entry.reason}});
  }
  return list;
}

}  // namespace commgauge
