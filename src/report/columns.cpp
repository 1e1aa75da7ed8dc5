#include "report/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "commgauge/text.hpp"

namespace commgauge {

void print_columns(std::ostream& out, const std::vector<Row>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths;
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    const bool heading = row + 1 == rows.rend() && rows.size() > 1;
    widths.resize(std::max(widths.size(), row->size()));
    for (std::size_t i = 0; i < row->size(); ++i) {
      if (!heading || widths[i] > 0) widths[i] = std::max(widths[i], (*row)[i].size());
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const bool left = alignment[std::min(i, alignment.size() - 1)] == 'l';
      line += left ? fmt::format("  {:<{}}", printable(row[i]), widths[i])
                   : fmt::format("  {:>{}}", printable(row[i]), widths[i]);
    }
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace commgauge
