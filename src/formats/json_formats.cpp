#include "formats/json_formats.hpp"

#include <algorithm>
#include <array>

#include "commgauge/formats.hpp"

namespace commgauge {
namespace {

template <auto reader>
JsonFormat::Content content_from(std::istream& in, const std::string& name) {
  return reader(in, name);
}

bool names_our_format(std::string_view start) { return contains(start, "\"commgauge-results\""); }

// It may be cut off inside its first keys. Our reader then says what is wrong with it.
bool may_be_our_format(std::string_view start) {
  return contains(start, "\"records\"") || !contains(start, "}");
}

// The first that recognises a file reads it.
constexpr std::array json_formats{
    JsonFormat{names_our_format, content_from<read_result_file>},
    JsonFormat{is_nccl_json, content_from<read_nccl_json>},
    JsonFormat{may_be_our_format, content_from<read_result_file>},
};

}  // namespace

const JsonFormat* json_format_of(std::string_view start) {
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  if (first == absent || start[first] != '{') return nullptr;
  const auto* found = std::ranges::find_if(
      json_formats, [&](const JsonFormat& format) { return format.recognises(start); });
  return found == json_formats.end() ? nullptr : found;
}

}  // namespace commgauge
