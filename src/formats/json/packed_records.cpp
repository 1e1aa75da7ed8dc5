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
  visit("time_low_us", &Record::time_low_us);
  visit("time_high_us", &Record::time_high_us);
  visit("iterations", &Record::iterations);
  visit("batches", &Record::batches);
  visit("passes", &Record::passes);
  visit("spread", &Record::spread);
  visit("min_us", &Record::min_us);
  visit("max_us", &Record::max_us);
  visit("p50_us", &Record::p50_us);
  visit("p95_us", &Record::p95_us);
  visit("p99_us", &Record::p99_us);
  visit("p90_us", &Record::p90_us);
  visit("p999_us", &Record::p999_us);
  visit("mean_us", &Record::mean_us);
  visit("p99_low_us", &Record::p99_low_us);
  visit("p99_high_us", &Record::p99_high_us);
  visit("overlap", &Record::overlap);
  visit("compute_us", &Record::compute_us);
  visit("overall_us", &Record::overall_us);
}

Record form_of(Record record) {
  record.src = record.dst = Label();
  for_each_figure([&](const char* /*name*/, auto member) { (record.*member).reset(); });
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
  Dictionary<Label> endpoints;
  std::array<std::vector<std::size_t>, 3> places;
  for (const Record& record : records) {
    places[0].push_back(forms.place_of(form_of(record)));
    places[1].push_back(endpoints.place_of(record.src));
    places[2].push_back(endpoints.place_of(record.dst));
  }
  std::string text =
      fmt::format("{{\"forms\":{},\n\"endpoints\":{},\n\"form\":[{}],\n\"src\":[{}],\n\"dst\":[{}]",
                  to_text(encode(forms.items)), to_text(encode(endpoints.items)),
                  fmt::join(places[0], ","), fmt::join(places[1], ","), fmt::join(places[2], ","));
  for_each_figure([&](const char* name, auto member) {
    if (std::ranges::none_of(records, [&](const Record& r) { return (r.*member).has_value(); })) {
      return;
    }
    text += fmt::format(",\n\"{}\":[", name);
    for (const Record& record : records) {
      const auto& figure = record.*member;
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
  std::vector<Label> endpoints;
  decode_at(column(block, "endpoints"), endpoints, "endpoints");

  const Json& form = column(block, "form");
  const Json& src = column(block, "src", form.size());
  const Json& dst = column(block, "dst", form.size());
  const std::size_t first = records.size();
  for (std::size_t i = 0; i < form.size(); ++i) {
    Record& record = records.emplace_back(look_up(forms, form[i]));
    record.src = look_up(endpoints, src[i]);
    record.dst = look_up(endpoints, dst[i]);
  }
  for_each_figure([&](const char* name, auto member) {
    if (!block.contains(name)) return;
    const Json& figures = column(block, name, form.size());
    for (std::size_t i = 0; i < form.size(); ++i) {
      decode_at(figures[i], records[first + i].*member, name);
    }
  });
}

}  // namespace commgauge
