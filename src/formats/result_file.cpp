// The result file. schema/results.schema.json is its published description.
#include <istream>
#include <ostream>

#include "commgauge/formats.hpp"
#include "formats/json_mapping.hpp"

namespace commgauge {
namespace {

constexpr std::string_view format_name = "commgauge-results";
constexpr int deepest_nesting = 32;

void require_keys(const Json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!object.contains(key)) throw InputError(fmt::format("\"{}\" is missing", key));
  }
}

Record decode_record(const Json& json) {
  Record record;
  decode(json, record);
  require_keys(json, {"op", "ranks", "bytes", "status"});
  if (record.status == Status::ok && record.time_us.value_or(0) <= 0) {
    throw InputError("the status is ok, but time_us is missing or 0");
  }
  return record;
}

void check_header(const Json& root) {
  if (!root.is_object() || root.value("format", Json()) != Json(format_name)) {
    throw InputError("this is JSON, but not a commgauge result file");
  }
  require_keys(root, {"format_version"});
  int version = 0;
  decode_at(root["format_version"], version, "format_version");
  if (version < 1 || version > result_format_version) {
    throw InputError(
        fmt::format("format version {} is not one that this release reads (1 to {}); "
                    "use a newer commgauge",
                    version, result_format_version));
  }
  require_keys(root, {"provenance", "records"});
}

Results decode_results(std::istream& in) {
  const Json root = Json::parse(in, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > deepest_nesting) {
      throw InputError(fmt::format("nested more than {} levels deep", deepest_nesting));
    }
    return true;
  });
  check_header(root);
  Results results;
  decode_at(root["provenance"], results.provenance, "provenance");
  if (!root["records"].is_array()) reject(root["records"], "a list of records");
  for (const Json& json : root["records"]) {
    try {
      results.records.push_back(decode_record(json));
    } catch (const InputError& error) {
      throw InputError(fmt::format("record {}: {}", results.records.size() + 1, error.what()));
    }
  }
  return results;
}

}  // namespace

Results read_result_file(std::istream& in, const std::string& name) {
  try {
    return decode_results(in);
  } catch (const Json::exception& error) {
    throw InputError(
        fmt::format("{}: the JSON is damaged or cut off: {:.200}", name, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

// One record a line keeps the file small, and readable with grep.
void write_result_file(std::ostream& out, const Results& results) {
  out << fmt::format("{{\n\"format\": \"{}\",\n\"format_version\": {},\n\"complete\": {},\n",
                     format_name, result_format_version, is_complete(results))
      << "\"provenance\": " << to_text(encode(results.provenance), 1) << ",\n\"records\": [";
  const char* separator = "\n";
  for (const Record& record : results.records) {
    out << std::exchange(separator, ",\n") << to_text(encode(record));
  }
  out << "\n]\n}\n";
}

}  // namespace commgauge
