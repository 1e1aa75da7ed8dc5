#include "formats/csv/csv_header.hpp"

#include <array>

#include "formats/csv/csv_cells.hpp"
#include "formats/text/words.hpp"

namespace commgauge {
namespace {

constexpr int most_lines_above_header = 100;

std::optional<FigureColumn> figure_column(std::string_view cell, std::size_t place) {
  using Kind = FigureColumn::Kind;
  std::string name;
  auto unit = unit_in(cell, &name);
  for (const std::string_view word : {"average", "avg", "mean", "median"}) {
    if (const std::size_t at = name.find(word); at != absent) name.erase(at, word.size());
  }
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  std::optional<Kind> kind;
  if (is_one_of({"time", "duration"})) kind = Kind::time;
  if (is_one_of({"latency", "lat"})) kind = Kind::latency;
  if (is_one_of({"algbw", "algobw", "algbandwidth", "algorithmbandwidth"})) kind = Kind::algbw;
  if (is_one_of({"busbw", "busbandwidth"})) kind = Kind::busbw;
  if (is_one_of({"bw", "bandwidth", "rate", "throughput", "speed"}) ||
      (name.empty() && unit && unit->is_rate))
    kind = Kind::rate;
  if (!kind || (unit && unit->is_rate != (kind >= Kind::algbw))) return std::nullopt;
  // A header in title case turns our own busbw_GBps into this.
  if (unit && (begins(cell, "algbw") || begins(cell, "busbw")) && cell[0] < 'a' && cell[3] == 'b' &&
      contains(cell, "Gbps"))
    unit->factor = 0;
  return FigureColumn{place, *kind, unit};
}

}  // namespace

std::string column_name(std::string_view cell) {
  std::string name = lower_case(cell);
  std::ranges::replace_if(
      name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

void adopt_other_names(std::vector<std::string>& names) {
  using Entry = std::pair<std::string_view, std::string_view>;
  constexpr std::array others{Entry{"size", "bytes"},      Entry{"sizeb", "bytes"},
                              Entry{"sizebytes", "bytes"}, Entry{"messagesize", "bytes"},
                              Entry{"collective", "op"},   Entry{"operation", "op"},
                              Entry{"source", "src"},      Entry{"destination", "dst"}};
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  for (const auto& [other, own] : others) {
    const auto found = std::ranges::find(names, other, squeezed);
    // The output of `predict` has a `source`, and no destination.
    if (found != names.end() && !has(own) && (own != "src" || has("dst") || has("destination")))
      *found = own;
  }
}

bool looks_like_header(const std::vector<std::string>& cells, char separator) {
  if (cells.size() < 2) return false;
  std::vector<std::string> names(cells.size());
  std::ranges::transform(cells, names.begin(), column_name);
  const auto count = [&](std::initializer_list<std::string_view> wanted) {
    return std::ranges::count_if(wanted,
                                 [&](auto name) { return std::ranges::count(names, name) > 0; });
  };
  if (count({"op", "bytes", "time_us", "src"}) >= 2) return true;
  adopt_other_names(names);
  // A size and a figure between tabs or bars are more likely a benchmark's own headings.
  const auto keys =
      count({"op", "src", "ranks"}) + (separator == ',' || separator == ';' ? count({"bytes"}) : 0);
  return keys > 0 && count({"bytes", "dst"}) > 0 && !figure_columns(cells).empty();
}

std::optional<char> find_header(LineReader& lines, std::vector<std::string>& cells) {
  for (int i = 0; i < most_lines_above_header;) {
    const auto line = lines.next();
    if (!line) break;
    for (const char separator : {',', ';', '\t', '|'}) {
      if (split_cells(*line, separator, cells) && looks_like_header(cells, separator))
        return separator;
    }
    i += trimmed(*line).empty() ? 0 : 1;
  }
  return std::nullopt;
}

std::vector<FigureColumn> figure_columns(const std::vector<std::string>& header) {
  std::vector<FigureColumn> columns;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (const auto column = figure_column(header[i], i)) columns.push_back(*column);
  }
  std::ranges::stable_sort(columns, {}, [](const FigureColumn& column) {
    return std::tuple(!column.unit || column.unit->factor == 0,
                      !column.unit && column.kind == FigureColumn::Kind::time, column.kind);
  });
  return columns;
}

}  // namespace commgauge
