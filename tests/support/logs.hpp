// Sample logs, and ways to alter and read them.
#pragma once

#include <fstream>
#include <sstream>

#include "commgauge/formats.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {

inline std::string sample_log(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(COMMGAUGE_SAMPLES "/logs/" + name).rdbuf();
  return text.str();
}

inline std::string case_log(const std::string& name) { return sample_log("../../cases/" + name); }

inline Results read_log(const std::string& text, const InputOptions& options = {},
                        const std::string& name = "job.out") {
  std::istringstream in(text);
  return read_input(in, name, options);
}

inline std::string warnings_of(const std::string& text, InputOptions options = {}) {
  std::string heard;
  options.warn = [&](const std::string& warning) { heard += warning + '\n'; };
  read_log(text, options);
  return heard;
}

inline std::string replaced(std::string text, const std::string& old, const std::string& with) {
  EXPECT_THAT(text, HasSubstr(old));
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

inline std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line + '\n');
  return lines;
}

inline std::string without_lines(const std::string& text, const std::string& part) {
  std::string kept;
  for (const std::string& line : lines_of(text)) {
    if (line.find(part) == std::string::npos) kept += line;
  }
  return kept;
}

// "allgather 4 1048576 50" for each record: the operation, ranks, bytes, and time or status.
inline std::vector<std::string> rows_of(const Results& results) {
  std::vector<std::string> rows;
  for (const Record& record : results.records) {
    rows.push_back(fmt::format("{} {} {} {}", name_of(record.op), record.ranks, record.bytes,
                               record.time_us ? fmt::format("{:.4g}", *record.time_us)
                                              : std::string(name_of(record.status))));
  }
  return rows;
}

}  // namespace commgauge::testing
