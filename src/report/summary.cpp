#include "report/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "report/rates.hpp"
#include "report/tables.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

void print_what_is_held_back(std::ostream& out, const Diagnosis& diagnosis) {
  const auto partial =
      static_cast<std::size_t>(std::ranges::count(coverage_lines(diagnosis.coverage, SIZE_MAX),
                                                  CoverageStatus::partial, &CoverageLine::status));
  std::vector<std::string> parts;
  if (partial > 1) parts.push_back(count_of(partial - 1, "more limit") + " of this run");
  if (!diagnosis.properties.empty())
    parts.push_back(count_of(diagnosis.properties.size(), "note") + " on the fabric");
  out << fmt::format("Add --verbose for the details{}{}.\n", parts.empty() ? "" : ", with ",
                     fmt::join(parts, " and "));
}

}  // namespace

void print_summary(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                   const SummaryOptions& options) {
  print_verdict(out, diagnosis, options.most);
  print_main_rates(out, results, diagnosis, options.unit);
  print_limits(out, diagnosis.coverage, options.detail);
  print_remarks(out, "Note: ", notes_of(results, options.detail), options.most);
  if (options.detail == Detail::brief) return print_what_is_held_back(out, diagnosis);
  print_remarks(out, "Note: ", diagnosis.properties, options.most);
  print_all_rates(out, results, diagnosis, options.unit);
  if (results.provenance.empty() || results.provenance.size() > options.most) return;
  out << '\n';
  print_heading(out, results, options.unit);
}

}  // namespace commgauge
