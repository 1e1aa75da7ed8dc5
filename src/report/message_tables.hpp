#pragma once

#include <iosfwd>

#include "commgauge/results.hpp"
#include "report/columns.hpp"

namespace commgauge {

// By launch and title.
using MessageTables = std::map<std::pair<int, std::string>, std::vector<Row>>;

MessageTables message_tables(const Results& results, RateUnit unit);

// The rows of `messages`, in total and for each node.
void print_message_tables(std::ostream& out, const Results& results, RateUnit unit);

}  // namespace commgauge
