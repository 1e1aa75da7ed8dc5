#include "formats/logs/annotation.hpp"

#include "formats/json/json_mapping.hpp"

namespace commgauge {

std::string annotation_of(const Record& record) {
  Json json = encode(record);
  json.erase("run");
  json.erase("purpose");  // `recheck` says it
  return std::string(annotation_mark) + json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Record parse_annotation(std::string_view line) {
  const auto flat = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > 1) throw InputError("this comment, which commgauge wrote, is damaged; remove it");
    return true;
  };
  const Json json = Json::parse(line.substr(annotation_mark.size()), flat, false);
  Record record;
  if (json.is_object()) decode(json, record);
  if (record.ranks == 0)
    throw InputError("this comment, which commgauge wrote, is damaged; remove it");
  const bool keeps_time = record.status == Status::ok && record.bytes == 0 && record.time_us > 0;
  const std::optional<double> time_us = record.time_us;
  clear_time(record);
  if (keeps_time) record.time_us = time_us;
  return record;
}

}  // namespace commgauge
