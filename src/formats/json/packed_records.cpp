#include "formats/json/packed_records.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

namespace commgauge {
namespace {

// The fields that differ from one record to the next.
template <class Visitor>
void for_each_figure(Visitor visit) {
  visit("time_us", &Record::time_us);
  visit("time_low_us", &RecordDetails::time_low_us);
  visit("time_high_us", &RecordDetails::time_high_us);
  visit("iterations", &RecordDetails::iterations);
  visit("batches", &RecordDetails::batches);
  visit("passes", &RecordDetails::passes);
  visit("spread", &RecordDetails::spread);
  visit("min_us", &RecordDetails::min_us);
  visit("max_us", &RecordDetails::max_us);
  visit("p50_us", &RecordDetails::p50_us);
  visit("p95_us", &RecordDetails::p95_us);
  visit("p99_us", &RecordDetails::p99_us);
  visit("p90_us", &RecordDetails::p90_us);
  visit("p999_us", &RecordDetails::p999_us);
  visit("mean_us", &RecordDetails::mean_us);
  visit("p99_low_us", &RecordDetails::p99_low_us);
  visit("p99_high_us", &RecordDetails::p99_high_us);
  visit("overlap", &RecordDetails::overlap);
  visit("compute_us", &RecordDetails::compute_us);
  visit("overall_us", &RecordDetails::overall_us);
  visit("round", &Record::round);
}

// `details` are the record's, unpacked.
template <class T>
auto& figure_in(auto& record, auto& /*details*/, T Record::*member) {
  return record.*member;
}
template <class T>
auto& figure_in(auto& /*record*/, auto& details, T RecordDetails::*member) {
  return details.*member;
}

Record form_of(Record record, RecordDetails details) {
  record.src = record.dst = Endpoint();
  for_each_figure(
      [&](const char* /*name*/, auto member) { figure_in(record, details, member).reset(); });
  record.details = details;
  return record;
}

struct FormHash {
  std::size_t operator()(const Record& form) const {
    return form.bytes * 31 + std::hash<Label>{}(form.reason) + static_cast<std::size_t>(form.ranks);
  }
};

template <class T, class Hash = std::hash<T>>
struct Dictionary {
  std::vector<T> items;
  std::unordered_map<T, std::size_t, Hash> places;

  std::size_t place_of(const T& item) {
    const auto [entry, is_new] = places.try_emplace(item, items.size());
    if (is_new) items.push_back(item);
    return entry->second;
  }
};

const Json& column(const Json& block, const char* name, std::optional<std::size_t> length = {}) {
  const auto found = block.find(name);
  if (found == block.end() || !found->is_array() ||
      found->size() != length.value_or(found->size())) {
    throw InputError(fmt::format("the column \"{}\" is missing or has the wrong length", name));
  }
  return *found;
}

template <class T>
const T& look_up(const std::vector<T>& items, const Json& place) {
  if (!place.is_number_unsigned() || place.get<std::size_t>() >= items.size()) {
    reject(place, fmt::format("an index below {}", items.size()));
  }
  return items[place.get<std::size_t>()];
}

}  // namespace

std::string pack_block(std::span<const Record> records) {
  Dictionary<Record, FormHash> forms;
  Dictionary<Endpoint> endpoints;
  std::array<std::vector<std::size_t>, 3> places;
  std::vector<RecordDetails> details;
  details.reserve(records.size());
  for (const Record& record : records) {
    places[0].push_back(forms.place_of(form_of(record, details.emplace_back(*record.details))));
    places[1].push_back(endpoints.place_of(record.src));
    places[2].push_back(endpoints.place_of(record.dst));
  }
  std::string text =
      fmt::format("{{\"forms\":{},\n\"endpoints\":{},\n\"form\":[{}],\n\"src\":[{}],\n\"dst\":[{}]",
                  to_text(encode(forms.items)), to_text(encode(endpoints.items)),
                  fmt::join(places[0], ","), fmt::join(places[1], ","), fmt::join(places[2], ","));
  for_each_figure([&](const char* name, auto member) {
    const auto figure_at = [&](std::size_t i) { return figure_in(records[i], details[i], member); };
    std::size_t first = 0;
    while (first < records.size() && !figure_at(first)) ++first;
    if (first == records.size()) return;
    text += fmt::format(",\n\"{}\":[", name);
    for (std::size_t i = 0; i < records.size(); ++i) {
      const auto figure = figure_at(i);
      text += figure ? number_text(*figure) : "null";
      text += ',';
    }
    text.back() = ']';
  });
  return text + '}';
}

void unpack_block(const Json& block, Record (*decode_form)(const Json&),
                  std::vector<Record>& records) {
  std::vector<Record> forms;
  for (const Json& form : column(block, "forms")) forms.push_back(decode_form(form));
  std::vector<Endpoint> endpoints;
  decode_at(column(block, "endpoints"), endpoints, "endpoints");

  const Json& form = column(block, "form");
  const Json& src = column(block, "src", form.size());
  const Json& dst = column(block, "dst", form.size());
  std::vector<const Json*> columns;  // of each figure, if the block has it
  for_each_figure([&](const char* name, auto /*member*/) {
    columns.push_back(block.contains(name) ? &column(block, name, form.size()) : nullptr);
  });
  for (std::size_t i = 0; i < form.size(); ++i) {
    Record& record = records.emplace_back(look_up(forms, form[i]));
    record.src = look_up(endpoints, src[i]);
    record.dst = look_up(endpoints, dst[i]);
    RecordDetails details = *record.details;
    auto next = columns.begin();
    for_each_figure([&](const char* name, auto member) {
      if (const Json* const figures = *next++)
        decode_at((*figures)[i], figure_in(record, details, member), name);
    });
    record.details = details;
  }
}

}  // namespace commgauge
