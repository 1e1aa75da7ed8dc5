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

void print_wrapped(std::ostream& out, const std::string& lead, const std::string& text,
                   std::optional<Tone> tone_of_lead) {
  constexpr std::size_t page_width = 100;
  if (text.empty()) return;
  std::string all = tone_of_lead ? coloured(out, *tone_of_lead, lead) : lead;
  std::size_t width = lead.size();
  std::istringstream words(printable(text));
  bool is_first = true;
  for (std::string word; words >> word; is_first = false) {
    if (!is_first && width + 1 + word.size() > page_width) {
      all += '\n' + std::string(lead.size(), ' ');
      width = lead.size();
    } else if (!is_first) {
      word.insert(0, " ");
    }
    all += word;
    width += word.size();
  }
  out << all << '\n';
}

}  // namespace commgauge
