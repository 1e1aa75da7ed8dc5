#include "report/message_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ostream>

#include "report/answer.hpp"
#include "report/columns.hpp"
#include "report/tables.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

std::string traffic_title(const Record& record) {
  std::vector<std::string> details;
  if (record.method->routing)
    details.push_back(fmt::format("{} routing", name_of(*record.method->routing)));
  if (record.method->shared_memory == true) details.emplace_back("shared memory");
  return fmt::format(
      "Messages to {}, sent by {}{}{}",
      record.method->pattern == Destinations::hotspot ? "rank 0" : "random ranks",
      count_of(static_cast<std::size_t>(record.ranks), "rank"),
      record.nodes ? " on " + count_of(static_cast<std::size_t>(*record.nodes), "host") : "",
      details.empty() ? "" : fmt::format(" ({})", fmt::join(details, ", ")));
}

void print_slurm(std::ostream& out, const Facts& slurm) {
  std::vector<std::string> facts;
  for (const char* name : {"cluster", "nodes", "tasks"}) {
    if (const auto fact = slurm.find(name); fact != slurm.end()) {
      facts.push_back(fmt::format("{} {}", name, fact->second));
    }
  }
  if (!facts.empty()) out << printable(fmt::format("  Slurm: {}", fmt::join(facts, ", "))) << '\n';
}

void add_rows(std::vector<Row>& rows, const Record& record, RateUnit unit) {
  const auto millions = [](std::optional<double> rate) {
    return rate ? format_number(*rate / 1e6) : "";
  };
  const auto rate = [&](std::optional<double> GBps) {
    return GBps.value_or(0) > 0 ? format_number(in_unit(*GBps, unit)) : "";
  };
  const MessageRates total = total_rates(record);
  const auto at = [&](double time_us) { return format_number(record.ranks / time_us); };
  const bool bounded = record.details->time_low_us > 0 && record.details->time_high_us > 0;
  rows.push_back(
      {record.method->payload ? std::string(name_of(*record.method->payload)) : "",
       fmt::to_string(record.bytes),
       record.method->buffer_bytes ? format_size(static_cast<Bytes>(*record.method->buffer_bytes))
                                   : "",
       "total", millions(total.messages_per_s),
       bounded ? at(*record.details->time_high_us) + " - " + at(*record.details->time_low_us) : "",
       rate(total.payload_GBps), rate(total.wire_GBps), rate(total.network_GBps),
       remark_on(record)});
  const MessageRates node = rates_per_node(record);
  if (!node.messages_per_s || record.nodes == 1) return;
  rows.push_back({"", "", "", "per host", millions(node.messages_per_s), "",
                  rate(node.payload_GBps), rate(node.wire_GBps), rate(node.network_GBps), ""});
}

void print_highest_rate(std::ostream& out, const Results& results) {
  const Record* best = nullptr;
  double highest = 0;
  for (const Record& record : results.records) {
    if (record.op != Operation::messages) continue;
    const double rate = total_rates(record).messages_per_s.value_or(0);
    if (rate <= highest) continue;
    best = &record;
    highest = rate;
  }
  if (best == nullptr) return;
  out << '\n';
  print_answer(
      out, fmt::format(
               "The highest rate was {} million messages a second in total, with messages of {}.",
               format_number(highest / 1e6), count_of(best->bytes, "byte")));
}

}  // namespace

MessageTables message_tables(const Results& results, RateUnit unit) {
  const auto rate = [&](const char* of) { return fmt::format("{} {}", of, name_of(unit)); };
  const Row heading{
      "payload",       "bytes",      "buffer",        "", "million messages/s", "95% interval",
      rate("payload"), rate("wire"), rate("network"), ""};
  MessageTables tables;
  for (const Record& record : results.records) {
    if (record.op != Operation::messages) continue;
    const auto table = tables.try_emplace({record.run, traffic_title(record)}, 1, heading).first;
    add_rows(table->second, record, unit);
  }
  return tables;
}

void print_message_tables(std::ostream& out, const Results& results, RateUnit unit) {
  const MessageTables tables = message_tables(results, unit);
  print_highest_rate(out, results);
  for (const auto& [key, rows] : tables) {
    out << '\n' << key.second << '\n';
    print_slurm(out, results.provenance.at(static_cast<std::size_t>(key.first)).slurm);
    print_columns(out, rows, "lrrlrrrrrl");
  }
  if (tables.empty()) return;
  print_wrapped(out, "  ",
                "The payload rate counts every message, even those that a rank sends to itself. "
                "The wire rate counts the bytes sent to other ranks, with headers, and the network "
                "rate those sent to other hosts.");
}

}  // namespace commgauge
