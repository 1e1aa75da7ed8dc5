#include "cli/output/output.hpp"

#include <iostream>
#include <sstream>
#include <stdexcept>

#include "cli/output/csv_losses.hpp"
#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "report/congestion.hpp"
#include "report/tables.hpp"
#include "results/text.hpp"

namespace commgauge::cli {

void print_results(const Results& results, const OutputOptions& options) {
  if (options.format == Format::csv) return print_csv(results);
  const auto lost = std::ranges::count(results.unread, CoverageStatus::untested, &Coverage::status);
  if (lost > 0 && options.format != Format::json && options.format != Format::table) {
    warn({fmt::format(
        "this format does not say that {} lacked results; JSON keeps that for diagnose and compare",
        count_of(static_cast<std::size_t>(lost), "file"))});
  }
  const bool is_of_others = options.format == Format::nccl_tests || options.format == Format::osu;
  if (is_of_others && std::ranges::any_of(results.records, [&](const Record& one) {
        return one.method->congestion || (one.details->overlap && options.format != Format::osu);
      }))
    warn(
        {"this format keeps only the times, without congestion's ratios or the overlap; CSV and "
         "JSON keep all"});
  if (options.format == Format::json)
    return write_json(std::cout, results, congestion_json_members(results));
  if (options.format == Format::nccl_tests) return write_nccl_tests(std::cout, results);
  if (options.format == Format::osu) return write_osu(std::cout, results);
  print_heading(std::cout, results, options.unit);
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
