// The result file. schema/results.schema.json is its published description.
#include <istream>
#include <ostream>

#include "commgauge/formats.hpp"
#include "formats/json/first_release.hpp"
#include "formats/json/json_mapping.hpp"
#include "formats/json/packed_records.hpp"
#include "formats/text/purposes.hpp"

namespace commgauge {
namespace {

constexpr std::string_view format_name = "commgauge-results";
constexpr std::size_t most_plain_records = 50'000;
constexpr const char* packed_member = "packed_records";

void require_keys(const Json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!object.contains(key)) throw InputError(fmt::format("\"{}\" is missing", key));
  }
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
}

Record decode_record(const Json& json) {
  Record record;
  decode(json, record);
  require_keys(json, {"op", "ranks", "bytes", "status"});
  return record;
}

// Takes the records out of the document as they are parsed, so that it never holds them all.
class RecordTaker {
 public:
  explicit RecordTaker(std::vector<Record>& records) : records_(records) {}

  bool operator()(int depth, Json::parse_event_t event, const Json& value) {
    if (depth > deepest_nesting) {
      throw InputError(fmt::format("nested more than {} levels deep", deepest_nesting));
    }
    if (depth == 1 && event == Json::parse_event_t::key) member_ = value.get<std::string>();
    if (depth == 1 && event == Json::parse_event_t::value) header_[member_] = value;
    if (depth != 2 || event != Json::parse_event_t::object_end) return true;
    if (member_ != "records" && member_ != packed_member) return true;
    // A newer file should be refused for its version, not for a record that it has.
    if (header_.contains("format") && header_.contains("format_version")) check_header(header_);
    try {
      if (member_ == packed_member) unpack_block(value, decode_record, records_);
      if (member_ == "records") records_.push_back(decode_record(value));
    } catch (const InputError& error) {
      throw InputError(fmt::format("record {}: {}", records_.size() + 1, error.what()));
    }
    return false;
  }

 private:
  std::vector<Record>& records_;
  std::string member_;
  Json header_ = Json::object();
};

Results decode_results(std::istream& in) {
  Results results;
  const Json root = Json::parse(in, RecordTaker(results.records));
  check_header(root);
  const char* const list = root.contains(packed_member) ? packed_member : "records";
  require_keys(root, {"provenance", list});
  if (root[list] != Json::array()) reject(root[list], "a list of records");
  decode_at(root["provenance"], results.provenance, "provenance");
  if (root.contains("unread")) decode_at(root["unread"], results.unread, "unread");
  complete_first_release(results);
  infer_purposes(results.records);
  for (std::size_t i = 0; i < results.records.size(); ++i) {
    const Record& record = results.records[i];
    if (record.status == Status::ok && record.time_us.value_or(0) <= 0) {
      throw InputError(
          fmt::format("record {}: the status is ok, but time_us is missing or 0", i + 1));
    }
  }
  return results;
}

void write_head(std::ostream& out, const Results& results, std::string_view more_members) {
  out << fmt::format("{{\n\"format\": \"{}\",\n\"format_version\": {},\n\"complete\": {},\n",
                     format_name, result_format_version, is_complete(results))
      << more_members << "\"provenance\": " << to_text(encode(results.provenance), 1) << ",\n";
  if (!results.unread.empty()) out << "\"unread\": " << to_text(encode(results.unread), 1) << ",\n";
}

}  // namespace

Results read_result_file(std::istream& in, const std::string& name) {
  try {
    return decode_results(in);
  } catch (const Json::exception& error) {
    // The parser goes on to quote the file, which may be a stray one with secrets.
    const std::string_view why = error.what();
    throw InputError(fmt::format("{}: the JSON is damaged or cut off: {:.200}", name,
                                 why.substr(0, why.find("; last read"))));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

// One record a line keeps the file small, and readable with grep.
void write_json(std::ostream& out, const Results& results, std::string_view more_members) {
  write_head(out, results, more_members);
  out << "\"records\": [";
  const char* separator = "\n";
  for (const Record& record : results.records) {
    out << std::exchange(separator, ",\n") << to_text(encode(record));
  }
  out << "\n]\n}\n";
}

void write_result_file(std::ostream& out, const Results& results) {
  if (results.records.size() <= most_plain_records) return write_json(out, results);
  write_head(out, results, "");
  out << '"' << packed_member << "\": [";
  const char* separator = "\n";
  for (std::span rest(results.records); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), most_plain_records);
    out << std::exchange(separator, ",\n") << pack_block(rest.first(count));
    rest = rest.subspan(count);
  }
  out << "\n]\n}\n";
}

}  // namespace commgauge
