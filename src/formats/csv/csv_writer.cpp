#include <fmt/format.h>

#include <ostream>

#include "commgauge/formats.hpp"
#include "formats/text/field.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

template <class T>
std::string cell(const T& field) {
  if constexpr (is_optional<T>) {
    return field ? cell(*field) : "";
  } else if constexpr (Named<T>) {
    return std::string(name_of(field));
  } else if constexpr (is_text<T>) {
    return csv_cell(field.view());
  } else {
    return number_text(field);
  }
}

template <class Cell>
void write_row(std::ostream& out, const Record& record, std::string_view launch_cells,
               Cell to_cell) {
  std::string row;
  std::string trailing;
  for_each_column(record, [&](std::string_view name, const auto& field) {
    if (is_trailing_column(name)) {
      trailing.append(",").append(to_cell(name, field));
    } else {
      row.append(to_cell(name, field)).append(",");
    }
  });
  out << row << launch_cells << trailing << '\n';
}

}  // namespace

void write_csv(std::ostream& out, const Results& results) {
  write_row(out, Record{}, "started,source_file",
            [](std::string_view name, const auto& /*field*/) { return name; });
  for (const Record& record : results.records) {
    const Provenance& launch = run_of(results, record.run);
    write_row(out, record, csv_cell(launch.started) + ',' + csv_cell(launch.source.path),
              [](std::string_view /*name*/, const auto& field) { return cell(field); });
  }
}

}  // namespace commgauge
