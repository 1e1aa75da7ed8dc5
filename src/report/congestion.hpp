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
  std::string answer;      // the table in one sentence, if it has one
  bool is_detail = false;  // the answer and the remarks can stand without the rows
};

std::vector<TitledTable> congestion_tables(const Results& results, RateUnit unit, bool is_verbose);
void print_congestion(std::ostream& out, const Results& results, RateUnit unit, bool is_verbose);

// `impact` and `bisection`, with a comma after them, or "" if no such test ran.
std::string congestion_json_members(const Results& results);

}  // namespace commgauge
