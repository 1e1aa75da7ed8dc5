#include "report/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <sstream>

#include "results/text.hpp"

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

void print_wrapped(std::ostream& out, const std::string& lead, const std::string& text) {
  constexpr std::size_t page_width = 100;
  if (text.empty()) return;
  std::string line = lead;
  std::istringstream words(printable(text));
  bool empty = true;
  for (std::string word; words >> word; empty = false) {
    if (!empty && line.size() + 1 + word.size() > page_width) {
      out << line << '\n';
      line = std::string(lead.size(), ' ') + word;
    } else {
      line += (empty ? "" : " ") + word;
    }
  }
  out << line << '\n';
}

}  // namespace commgauge
