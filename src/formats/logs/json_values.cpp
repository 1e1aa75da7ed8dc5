#include "formats/logs/json_values.hpp"

#include <istream>

#include "results/text.hpp"

namespace commgauge {

const Json& member(const Json& object, const char* key) {
  static const Json missing;
  const auto found = object.find(key);
  return found == object.end() ? missing : *found;
}

std::string text_of(const Json& value) {
  if (value.is_string()) return std::string(trimmed(value.get_ref<const std::string&>()));
  return value.is_primitive() && !value.is_null() ? value.dump() : "";
}

bool parse_in_parts(std::istream& in, const std::string& name,
                    const Json::parser_callback_t& take) {
  const auto within_limit = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > deepest_nesting) {
      throw InputError(fmt::format("{}: nested more than {} levels deep", name, deepest_nesting));
    }
    return take(depth, event, value);
  };
  try {
    const Json rest = Json::parse(in, within_limit);
  } catch (const Json::exception&) {
    if (in.peek() == std::istream::traits_type::eof()) return false;
    throw InputError(name + ": the JSON is damaged; give the text that this run printed instead");
  }
  return true;
}

}  // namespace commgauge
