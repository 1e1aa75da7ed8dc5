// Prometheus's text format, for node_exporter's text-file collector. The series grow with the hosts
// and their rails, and never with the pairs. docs/reference/monitoring.md lists them.
#pragma once

#include <iosfwd>

#include "analysis/history/history.hpp"

namespace commgauge {

// Every series has `command` as a label, so that the files of several can share a folder.
void write_prometheus(std::ostream& out, std::string_view command, const Diagnosis& diagnosis,
                      const Results& results);
void write_prometheus(std::ostream& out, const History& history);

}  // namespace commgauge
