#include "cli/output.hpp"

#include <iostream>
#include <sstream>
#include <stdexcept>

#include "commgauge/formats.hpp"
#include "commgauge/text.hpp"
#include "report/tables.hpp"

namespace commgauge::cli {

void print_results(const Results& results, const OutputOptions& options) {
  if (options.format == Format::csv) return write_csv(std::cout, results);
  if (options.format == Format::json) return write_json(std::cout, results);
  if (options.format == Format::nccl_tests) return write_nccl_tests(std::cout, results);
  if (options.format == Format::osu) return write_osu(std::cout, results);
  print_heading(std::cout, results);
  print_tables(std::cout, results, options.unit);
  print_notes(std::cout, results);
}

void flush_output() {
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) say("warning: " + warning);
}

void say(std::string_view text) {
  std::string message = "commgauge: ";
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) message += printable(line) + '\n';
  std::fputs(message.c_str(), stderr);  // one write, so that ranks do not interleave
}

}  // namespace commgauge::cli
