#include "report/inputs.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>
#include "results/text.hpp"

namespace commgauge {
namespace {

struct FileSummary {
  std::vector<std::string> tools;
  std::vector<std::string> operations;
  std::set<std::pair<int, std::optional<int>>> shapes;
  std::size_t rows = 0;
  double peak_GBps = 0;
  std::map<Status, std::size_t> untimed;
  std::vector<std::string> troubles;
};

std::string shapes_of(const FileSummary& file) {
  if (file.shapes.empty()) return "";
  const auto [ranks, nodes] = *file.shapes.begin();
  const int most = file.shapes.rbegin()->first;
  if (most > ranks) return fmt::format("{} to {} ranks", ranks, most);
  return count_of(static_cast<std::size_t>(ranks), "rank") +
         (nodes && file.shapes.size() == 1
              ? " of " + count_of(static_cast<std::size_t>(*nodes), "host")
              : "");
}

// Without the file's name, which the row has.
std::string trouble_of(const Coverage& entry) {
  std::string_view text = entry.reason;
  if (text.starts_with(entry.subject)) text.remove_prefix(entry.subject.size());
  return std::string(text.substr(std::min(text.find_first_not_of(",: "), text.size())));
}

}  // namespace

std::vector<Row> input_rows(const Results& results, RateUnit unit) {
  std::map<std::string_view, FileSummary, decltype(&natural_less)> files(natural_less);
  std::vector<FileSummary*> of_run;
  for (const Provenance& run : results.provenance)
    of_run.push_back(run.imported_from.empty() ? nullptr : &files[run.imported_from]);
  for (const Record& record : results.records) {
    FileSummary* const file =
        record.run < std::ssize(of_run) ? of_run[static_cast<std::size_t>(record.run)] : nullptr;
    if (file == nullptr) continue;
    if (!record.method->tool.empty() && file->tools.size() < 3)
      add_once(file->tools, record.method->tool.str());
    add_once(file->operations, std::string(name_of(record.op)));
    file->shapes.emplace(record.ranks, record.nodes);
    ++file->rows;
    file->peak_GBps = std::max(file->peak_GBps, busbw_GBps(record).value_or(0));
    if (record.status != Status::ok) ++file->untimed[record.status];
  }
  for (const Coverage& entry : results.unread)
    files[entry.subject].troubles.push_back(trouble_of(entry));
  std::vector<Row> rows{
      {"file", "tool", "operations", "on", "rows", fmt::format("peak {}", name_of(unit)), ""}};
  for (auto& [name, file] : files) {
    for (const auto& [status, count] : file.untimed)
      file.troubles.insert(file.troubles.begin(), fmt::format("{} {}.", count, name_of(status)));
    rows.push_back({std::string(name), list_some(file.tools, 2), list_some(file.operations, 2),
                    shapes_of(file), fmt::to_string(file.rows),
                    file.peak_GBps > 0 ? format_number(in_unit(file.peak_GBps, unit)) : "",
                    fmt::format("{}", fmt::join(file.troubles, " "))});
  }
  return rows;
}

}  // namespace commgauge
