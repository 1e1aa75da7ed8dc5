// A history, for people and for programs.
#pragma once

#include <iosfwd>

#include "analysis/history/history.hpp"
#include "report/columns.hpp"

namespace commgauge {

// "night-17.json (2026-01-17 02:00)".
std::string title_of(const RunStamp& run);
// When it was, what it was, how it ended, and what else changed then.
std::string tell(const Event& event, const History& history);
// With a heading. Those that are fine are left out.
std::vector<Row> host_rows(const History& history);

void print_history(std::ostream& out, const History& history);
void write_history_json(std::ostream& out, const History& history);
// One event a row.
void write_history_csv(std::ostream& out, const History& history);

}  // namespace commgauge
