// The values in other tools' JSON, where numbers and booleans are often strings, some padded.
#pragma once

#include <functional>

#include "formats/json/json_mapping.hpp"
#include "formats/text/words.hpp"

namespace commgauge {

const Json& member(const Json& object, const char* key);
std::string text_of(const Json& value);

template <class T>
std::optional<T> number_at(const Json& object, const char* key) {
  return to_number<T>(text_of(member(object, key)));
}

// Hands each part to `take` as it ends, and drops those for which that gives false. Returns false
// if the file is cut off. No message quotes the file, which may hold secrets.
bool parse_in_parts(std::istream& in, const std::string& name, const Json::parser_callback_t& take);

}  // namespace commgauge
