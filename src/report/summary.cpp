#include "report/summary.hpp"

#include <algorithm>
#include <map>
#include <ostream>
#include <set>

#include "report/columns.hpp"
#include "report/tables.hpp"
#include "report/verdict.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_in_summary = 5;

std::string peak_of(const Record* record, RateUnit unit) {
  if (record == nullptr) return "-";
  const auto rate = busbw_GBps(*record);
  if (!rate) return std::string(name_of(record->status));
  const double mebibytes = static_cast<double>(record->bytes) / mebibyte;
  const std::string size = mebibytes < 0.99 ? fmt::format("{:.0f}K", mebibytes * 1024)
                                            : fmt::format("{:.0f}M", mebibytes);
  return fmt::format("{} ({})", format_number(in_unit(*rate, unit)), size);
}

void print_collectives(std::ostream& out, const Results& results, RateUnit unit) {
  using Scale = std::tuple<MemoryKind, BackendKind, int, int>;
  std::map<Scale, std::map<Operation, const Record*>> largest;
  std::set<Operation> ops;
  for (const Record& record : results.records) {
    if (family_of(record.op) != Family::collective) continue;
    ops.insert(record.op);
    // Operations that MPI cannot do on the device are staged, and belong in the same row.
    const MemoryKind memory =
        record.memory == MemoryKind::cuda_staged ? MemoryKind::cuda : record.memory;
    const Record*& kept =
        largest[{memory, record.backend, record.nodes.value_or(1), record.ranks}][record.op];
    const auto weight = [](const Record& one) {
      return std::pair{one.status != Status::ok, one.bytes};
    };
    if (kept == nullptr || weight(record) > weight(*kept)) kept = &record;
  }
  if (ops.empty()) return;
  std::vector<Row> rows{{"", "hosts", "ranks"}};
  for (const Operation op : ops) rows[0].emplace_back(name_of(op));
  for (auto& [scale, records] : largest) {
    const auto [memory, backend, nodes, ranks] = scale;
    Row& row = rows.emplace_back(Row{fmt::format("{}, {}", name_of(backend), name_of(memory)),
                                     fmt::to_string(nodes), fmt::to_string(ranks)});
    for (const Operation op : ops) row.push_back(peak_of(records[op], unit));
  }
  out << fmt::format(
      "\nCollectives: bus bandwidth in {} (at the largest size that the budget allowed)\n",
      name_of(unit));
  print_columns(out, rows, "lr");
}

}  // namespace

void print_summary(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                   RateUnit unit) {
  print_heading(out, results, unit);
  print_tiers(out, diagnosis, unit);
  print_collectives(out, results, unit);
  print_notes(out, results);
  out << '\n';
  print_verdict(out, diagnosis, most_in_summary);
}

}  // namespace commgauge
