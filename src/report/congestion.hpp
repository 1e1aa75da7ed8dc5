// The outcome of a test of congestion, for the terminal, for pages and as JSON.
#pragma once

#include <iosfwd>

#include "commgauge/results.hpp"
#include "report/columns.hpp"

namespace commgauge {

struct TitledTable {
  std::string title;
  std::vector<Row> rows;
  std::string alignment;
  std::vector<std::string> remarks;
};

std::vector<TitledTable> congestion_tables(const Results& results, RateUnit unit);
void print_congestion(std::ostream& out, const Results& results, RateUnit unit);

// `impact` and `bisection`, with a comma after them, or "" if no such test ran.
std::string congestion_json_members(const Results& results);

}  // namespace commgauge
