#include "report/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "report/columns.hpp"
#include "report/json.hpp"
#include "report/trend_verdict.hpp"
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge {
namespace {

// Returns whether it printed any.
bool print_list(std::ostream& out, TrendPrinter& printer, std::string_view title,
                const std::vector<Change>& changes, std::size_t few) {
  const std::size_t shown = printer.share_of(changes.size(), few);
  if (shown > 0) out << '\n' << title << '\n';
  for (std::size_t i = 0; i < shown; ++i) print_wrapped(out, "* ", describe(changes[i]));
  printer.print_rest(changes.size(), shown);
  return shown > 0;
}

std::vector<Row> figure_rows(const std::vector<MainFigure>& figures, RateUnit unit) {
  std::vector<Row> rows{{"", "baseline", "candidate"}};
  for (const MainFigure& figure : figures) {
    Row& row = rows.emplace_back(Row{describe(figure)});
    for (std::size_t side = 0; side < 2; ++side) {
      row.push_back(figure.busbw_GBps ? format_rate(figure.busbw_GBps->at(side), unit)
                                      : format_time(figure.time_us.at(side)));
    }
  }
  return rows;
}

// The verdict, the gaps and the changes to the set-up say what the other warnings do.
void print_cautions(std::ostream& out, const ComparisonFacts& facts) {
  for (const comparability::Warning& warning : facts.warnings) {
    if (std::holds_alternative<comparability::MethodsDiffer>(warning) ||
        std::holds_alternative<comparability::SharedLaunches>(warning))
      print_wrapped(out, "Warning: ", describe_warning(warning));
  }
}

void print_differences(std::ostream& out, const std::vector<Difference>& differences) {
  if (differences.empty()) return;
  std::vector<Row> rows{{"", "baseline", "candidate"}};
  for (const auto& [what, baseline, candidate] : differences)
    rows.push_back({printable(what), printable(baseline), printable(candidate)});
  out << "\nWhat changed in the set-up\n";
  print_columns(out, rows, "l");
}

Json json_of(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) {
    const Record& record = change.example;
    Json item{{"op", name_of(record.op)},
              {"min_bytes", change.min_bytes},
              {"max_bytes", change.max_bytes}};
    if (change.time_ratio == 1) item["status"] = name_of(record.status);
    if (change.time_ratio != 1) item["time_ratio"] = change.time_ratio;
    if (change.interval) {
      item.update(
          {{"time_ratio_low", change.interval->low}, {"time_ratio_high", change.interval->high}});
    }
    item.update({{"backend", name_of(record.backend)},
                 {"memory", name_of(record.memory)},
                 {"in_place", record.in_place},
                 {"ranks", record.ranks},
                 {"hosts", change.hosts},
                 {"summary", describe(change)}});
    list.push_back(std::move(item));
  }
  return list;
}

}  // namespace

std::vector<Change> hosts_first(std::vector<Change> changes) {
  std::ranges::stable_sort(changes, {}, [](const Change& change) {
    const bool is_gain = change.time_ratio < 1;
    return std::tuple(is_gain, change.hosts.size() != 1, is_gain ? change.time_ratio : 0);
  });
  return changes;
}

void print_comparison(std::ostream& out, const ComparisonFacts& facts, RateUnit unit,
                      bool is_verbose) {
  const Comparison comparison = describe_comparison(facts);
  const TrendWords words = describe_verdict(facts);
  const bool is_slower = facts.verdict == Trend::slower;
  TrendPrinter printer(out, facts.verdict, is_verbose);
  printer.print_verdict(words, facts.is_one_run());
  // Beside a slow host, a typical pair that is as fast as ever would only distract.
  printer.print_table(figure_rows(facts.figures, unit), "lr",
                      is_slower || facts.is_one_run() ? 0 : 3);
  print_cautions(out, facts);
  printer.print_gaps(comparison.coverage);
  if (!is_verbose && !facts.differences.empty()) {
    print_wrapped(out, "Changed in the set-up: ", describe_set_up_changes(facts.differences) + '.');
    printer.hold_back();
  }
  bool has_lists = print_list(out, printer, "Failures in the candidate", comparison.failures, 8);
  has_lists |= print_list(out, printer, "Changes that noise cannot explain",
                          hosts_first(comparison.changes), 8);
  has_lists |= print_list(out, printer, "Differences that may be only noise", comparison.undecided,
                          is_slower ? 0 : 3);
  if (is_verbose) print_differences(out, comparison.differences);
  printer.finish(words, has_lists || is_verbose);
}

void write_comparison_json(std::ostream& out, const Comparison& comparison) {
  Json json{{"verdict", name_of(comparison.verdict)},
            {"basis", comparison.basis},
            {"coverage", coverage_json(comparison.coverage)},
            {"changes", json_of(comparison.changes)},
            {"failures", json_of(comparison.failures)},
            {"undecided", json_of(comparison.undecided)},
            {"threshold", comparison.threshold},
            {"rows", comparison.rows},
            {"baseline_launches", comparison.launches[0]},
            {"candidate_launches", comparison.launches[1]},
            {"differences", Json::array()},
            {"warnings", comparison.warnings}};
  if (comparison.resolution) json["resolution"] = *comparison.resolution;
  if (comparison.launches_needed) json["launches_needed"] = *comparison.launches_needed;
  for (const auto& [what, baseline, candidate] : comparison.differences) {
    json["differences"].push_back(
        {{"what", what}, {"baseline", baseline}, {"candidate", candidate}});
  }
  print_json(out, json);
}

void write_comparison_csv(std::ostream& out, const Comparison& comparison) {
  out << "kind,op,backend,memory,in_place,ranks,hosts,min_bytes,max_bytes,time_ratio,time_ratio_"
         "low,"
         "time_ratio_high,summary\n";
  const auto write = [&](std::string_view kind, const std::vector<Change>& changes) {
    for (const Change& change : changes) {
      const Record& record = change.example;
      out << fmt::format(
          "{},{},{},{},{},{},{},{},{},{},{},{}\n", kind, name_of(record.op),
          name_of(record.backend), name_of(record.memory), record.in_place, record.ranks,
          csv_cell(fmt::format("{}", fmt::join(change.hosts, " "))), change.min_bytes,
          change.max_bytes, change.time_ratio == 1 ? "" : format_number(change.time_ratio),
          change.interval
              ? format_number(change.interval->low) + ',' + format_number(change.interval->high)
              : ",",
          csv_cell(describe(change)));
    }
  };
  write("failure", comparison.failures);
  write("change", comparison.changes);
  write("undecided", comparison.undecided);
}

}  // namespace commgauge
