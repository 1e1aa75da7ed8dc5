#include "report/trend_verdict.hpp"

#include <fmt/format.h>

#include <ostream>

#include "commgauge/names.hpp"
#include "report/colour.hpp"
#include "report/coverage.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Beyond this, a terminal is no place to read a list.
constexpr std::size_t most_when_verbose = 200;

}  // namespace

void TrendPrinter::print_verdict(const TrendWords& words, bool has_caveat) {
  const Tone tone = verdict_ == Trend::slower                       ? Tone::bad
                    : verdict_ == Trend::inconclusive || has_caveat ? Tone::doubtful
                                                                    : Tone::good;
  print_wrapped(out_, upper_case(name_of(verdict_)) + ". ", words.conclusion, tone);
  print_wrapped(out_, "", words.scope);
}

void TrendPrinter::print_gaps(const std::vector<Coverage>& coverage) {
  const std::size_t minor = verdict_ == Trend::slower ? 0 : 2;
  const std::vector<CoverageLine> lines = coverage_lines(coverage, SIZE_MAX, is_verbose_ ? 40 : 2);
  for (const auto& [status, lead, few] :
       {std::tuple{CoverageStatus::untested, "Not compared: ", std::size_t{4}},
        {CoverageStatus::partial, "Partly compared: ", minor},
        {CoverageStatus::absent, "Left out: ", minor},
        {CoverageStatus::tested, "Compared: ", 0}}) {
    std::vector<const std::string*> texts;
    for (const CoverageLine& line : lines) {
      if (line.status == status) texts.push_back(&line.text);
    }
    const std::size_t shown = share_of(texts.size(), few);
    for (std::size_t i = 0; i < shown; ++i) print_wrapped(out_, lead, *texts[i]);
    print_rest(texts.size(), shown);
  }
}

void TrendPrinter::print_table(std::vector<Row> rows, std::string_view alignment, std::size_t few) {
  const std::size_t shown = share_of(rows.size() - 1, few);
  rows.resize(shown + 1);
  if (shown > 0) print_columns(out_, rows, alignment);
}

std::size_t TrendPrinter::share_of(std::size_t items, std::size_t few) {
  if (!is_verbose_ && items > few) hold_back();
  return std::min(items, is_verbose_ ? most_when_verbose : few);
}

void TrendPrinter::print_rest(std::size_t items, std::size_t shown) {
  if (shown == 0 || shown == items) return;
  out_ << fmt::format("  and {} more{}\n", items - shown,
                      is_verbose_ ? ", which --format json lists" : "");
}

void TrendPrinter::finish(const TrendWords& words, bool after_blank_line) {
  if (after_blank_line && (has_held_back_ || !words.next_step.empty())) out_ << '\n';
  print_wrapped(out_, "What to do: ", words.next_step);
  if (has_held_back_) out_ << "Add --verbose for the details.\n";
}

}  // namespace commgauge
