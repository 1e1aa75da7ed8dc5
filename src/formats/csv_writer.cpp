#include <fmt/format.h>

#include <ostream>

#include "commgauge/formats.hpp"
#include "commgauge/text.hpp"
#include "formats/field.hpp"

namespace commgauge {
namespace {

std::string text_cell(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet would run these as a formula.
  if (text.find_first_of("=+-@'") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

template <class T>
std::string cell(const T& field) {
  if constexpr (is_optional<T>) {
    return field ? cell(*field) : "";
  } else if constexpr (Named<T>) {
    return std::string(name_of(field));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return text_cell(field);
  } else if constexpr (std::is_floating_point_v<T>) {
    return fmt::format("{:.{}g}", field, std::is_same_v<T, float> ? 6 : 10);
  } else {
    return fmt::to_string(field);
  }
}

template <class Cell>
void write_row(std::ostream& out, const Record& record, Cell to_cell) {
  std::string row;
  for_each_column(record, [&](std::string_view name, const auto& field) {
    row += to_cell(name, field);
    row += ',';
  });
  row.back() = '\n';
  out << row;
}

}  // namespace

void write_csv(std::ostream& out, const Results& results) {
  write_row(out, Record{}, [](std::string_view name, const auto& /*field*/) { return name; });
  for (const Record& record : results.records) {
    write_row(out, record,
              [](std::string_view /*name*/, const auto& field) { return cell(field); });
  }
}

}  // namespace commgauge
