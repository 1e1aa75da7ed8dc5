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
#include "results/typical_rate.hpp"
#include "system/console.hpp"

namespace commgauge::cli {

RateUnit OutputOptions::unit_for(double typical_GBps) const {
  if (is_unit_chosen || typical_GBps <= 0 || typical_GBps >= 1) return unit;
  return in_unit(typical_GBps, RateUnit::gigabits) >= 1 ? RateUnit::gigabits : RateUnit::megabits;
}

RateUnit OutputOptions::unit_for(const Results& results) const {
  return unit_for(typical_rate_GBps(results));
}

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
  const RateUnit unit = options.unit_for(results);
  print_heading(std::cout, results, unit);
  print_tables(std::cout, results, unit, options.detail());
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
  console().write(message);
}

}  // namespace commgauge::cli
