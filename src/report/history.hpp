// A history, for people and for programs.
#pragma once

#include <iosfwd>

#include "analysis/history/history.hpp"
#include "report/columns.hpp"

namespace commgauge {

// With a heading. Those that are fine are left out.
std::vector<Row> host_rows(const History& history);

// Of the pairs of hosts over all runs, or 0 if none were measured. It chooses the unit.
double typical_rate_GBps(const History& history);

void print_history(std::ostream& out, const History& history, RateUnit unit, bool is_verbose);
void write_history_json(std::ostream& out, const History& history);
// One event a row.
void write_history_csv(std::ostream& out, const History& history);

}  // namespace commgauge
