#include "formats/csv/csv_cells.hpp"

#include <algorithm>

#include "results/numbers.hpp"

namespace commgauge {
namespace {

std::optional<double> plain_number(std::string_view text) {
  const std::optional<double> number = number_in<double>(text);
  return number >= 0 ? number : std::nullopt;
}

std::optional<double> formatted_number(std::string_view cell, bool whole, char separator) {
  std::string text(cell);
  // Beside commas or tabs, a spreadsheet's "1,234" could be either.
  if (!whole && separator != ';' && text.size() < 8 && is_grouped(text, ',')) {
    throw InputError(fmt::format(
        "the comma in '{}' could mark decimals or thousands; save numbers with a decimal point",
        cell));
  }
  const std::size_t decimals = text.find_last_of(",.");
  for (const char mark : {',', '.', ' '}) {
    const bool all_groups = is_grouped(text, mark) && (whole || mark == ' ' || text.size() > 7);
    const bool groups_then_decimals = decimals != std::string::npos && text[decimals] != mark &&
                                      is_grouped(cell.substr(0, decimals), mark);
    if (!all_groups && !groups_then_decimals) continue;
    std::erase(text, mark);
    break;
  }
  std::ranges::replace(text, ',', '.');
  return plain_number(text);
}

}  // namespace

bool is_empty_cell(std::string_view cell) {
  return cell.empty() || cell == "N/A" || cell == "NA" || cell == "n/a" || cell == "nan" ||
         cell == "NaN" || cell == "-";
}

bool is_grouped(std::string_view text, char mark) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] == mark) != ((text.size() - i) % 4 == 0)) return false;
  }
  return text.size() > 4 && text.front() != mark && text.front() != '0';
}

bool split_cells(std::string_view line, char separator, std::vector<std::string>& cells) {
  std::size_t count = 0;
  for (bool more = true; more; ++count) {
    if (count == cells.size()) cells.emplace_back();
    std::string& cell = cells[count];
    cell.clear();
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    for (bool doubled = false; line.starts_with('"'); doubled = true) {
      const std::size_t close = line.find('"', 1);
      if (close == std::string_view::npos) return false;
      cell += line.substr(doubled ? 0 : 1, doubled ? close : close - 1);
      line.remove_prefix(close + 1);
    }
    const std::size_t end = line.find(separator);
    if (!cell.empty()) cell = std::string(trimmed(cell));
    cell += trimmed(line.substr(0, end));
    more = end != std::string_view::npos;
    line.remove_prefix(more ? end + 1 : 0);
  }
  cells.resize(count);
  return true;
}

double parse_number_cell(std::string_view cell, bool whole, char separator) {
  std::optional<double> number = plain_number(cell);
  const bool dotted_thousands = whole && separator == ';' && is_grouped(cell, '.');
  if (!number || dotted_thousands) number = formatted_number(cell, whole, separator);
  if (number && (!whole || *number == std::floor(*number))) return *number;
  throw InputError(
      fmt::format("'{:.40}' is not a {}number of 0 or more", cell, whole ? "whole " : ""));
}

}  // namespace commgauge
