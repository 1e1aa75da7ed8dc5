#include "report/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "report/columns.hpp"
#include "report/coverage.hpp"
#include "report/json.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

void print_list(std::ostream& out, std::string_view title, const std::vector<Change>& changes,
                std::size_t most) {
  if (changes.empty()) return;
  out << '\n' << title << '\n';
  for (std::size_t i = 0; i < std::min(changes.size(), most); ++i) {
    out << "  " << printable(describe(changes[i])) << '\n';
  }
  if (changes.size() > most)
    out << fmt::format("  and {} more; see --format csv\n", changes.size() - most);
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
  std::stable_partition(changes.begin(), changes.end(), [](const Change& change) {
    return change.hosts.size() == 1 && change.time_ratio > 1;
  });
  return changes;
}

void print_comparison(std::ostream& out, const Comparison& comparison) {
  out << upper_case(name_of(comparison.verdict)) << ". " << comparison.basis << '\n';
  print_coverage(out, comparison.coverage, 8);
  print_list(out, "Failures", comparison.failures, 20);
  print_list(out, "Changes", hosts_first(comparison.changes), 40);
  print_list(out, "Could be noise", comparison.undecided, 8);
  if (comparison.differences.empty()) return;
  std::vector<Row> rows{{"", "baseline", "candidate"}};
  for (const auto& [what, baseline, candidate] : comparison.differences) {
    rows.push_back({printable(what), printable(baseline), printable(candidate)});
  }
  out << "\nWhat else differs\n";
  print_columns(out, rows, "l");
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
