// The header of a tidy CSV: where it is, and which of its columns has the figures.
#pragma once

#include <vector>

#include "formats/csv/figure_units.hpp"
#include "formats/text/line_reader.hpp"

namespace commgauge {

std::string column_name(std::string_view cell);
// Renames such as `size` to `bytes`, where no column has that name yet.
void adopt_other_names(std::vector<std::string>& names);

bool looks_like_header(const std::vector<std::string>& cells, char separator);

// Gives the separator, and leaves the header in `cells`.
std::optional<char> find_header(LineReader& lines, std::vector<std::string>& cells);

// A column that stands in for time_us.
struct FigureColumn {
  enum class Kind : std::uint8_t { time, latency, algbw, busbw, rate };

  std::size_t place = 0;
  Kind kind = Kind::time;
  std::optional<FigureUnit> unit;

  [[nodiscard]] bool is_rate() const { return kind >= Kind::algbw; }
};

// Those that leave the least to guess come first.
std::vector<FigureColumn> figure_columns(const std::vector<std::string>& header);

}  // namespace commgauge
