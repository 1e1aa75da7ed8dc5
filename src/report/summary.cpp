#include "report/summary.hpp"

#include <ostream>

#include "report/rates.hpp"
#include "report/tables.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"

namespace commgauge {

void print_summary(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                   const SummaryOptions& options) {
  const bool is_brief = options.detail == Detail::brief;
  print_verdict(out, diagnosis, options.most);
  if (is_brief) print_main_rates(out, results, diagnosis, options.unit);
  print_limits(out, diagnosis.coverage, options.detail);
  print_remarks(out, "Note: ", notes_of(results, options.detail), options.most);
  if (is_brief) {
    const std::size_t notes = diagnosis.properties.size();
    out << fmt::format("Add --verbose for the details{}.\n",
                       notes == 0 ? "" : " and " + count_of(notes, "note") + " on the fabric");
    return;
  }
  print_remarks(out, "Note: ", diagnosis.properties, options.most);
  print_all_rates(out, results, diagnosis, options.unit);
  if (results.provenance.empty() || results.provenance.size() > options.most) return;
  out << '\n';
  print_heading(out, results, options.unit);
}

}  // namespace commgauge
