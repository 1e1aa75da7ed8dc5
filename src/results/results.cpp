#include "commgauge/results.hpp"

#include <algorithm>

namespace commgauge {

void clear_time(Record& record) {
  RecordDetails details = *record.details;
  details.time_low_us = details.time_high_us = std::nullopt;
  record.details = details;
  record.time_us.reset();
}

std::optional<double> algbw_GBps(const Record& record) {
  if (!record.time_us || *record.time_us <= 0 || has(record.op, trait::sizeless)) {
    return std::nullopt;
  }
  const double directions = has(record.op, trait::both_ways) ? 2 : 1;
  return directions * static_cast<double>(record.bytes) / *record.time_us / 1e3;
}

std::optional<double> busbw_GBps(const Record& record) {
  const auto algbw = algbw_GBps(record);
  if (!algbw) return std::nullopt;
  const double factor = bus_factor(record.op, record.ranks);
  return factor > 0 ? std::optional(*algbw * factor) : std::nullopt;
}

namespace {

MessageRates rates_of(const Record& record, double ranks) {
  if (record.op != Operation::messages || record.time_us.value_or(0) <= 0) return {};
  const double messages_per_s = ranks / *record.time_us * 1e6;
  const auto rate = [&](std::optional<double> bytes) {
    return bytes ? std::optional(*bytes * messages_per_s / 1e9) : std::nullopt;
  };
  return {messages_per_s, rate(static_cast<double>(record.bytes)), rate(record.details->wire_bytes),
          rate(record.details->network_bytes)};
}

}  // namespace

MessageRates total_rates(const Record& record) { return rates_of(record, record.ranks); }

MessageRates rates_per_node(const Record& record) {
  if (record.nodes.value_or(0) == 0) return {};
  return rates_of(record, static_cast<double>(record.ranks) / *record.nodes);
}

bool is_complete(const Results& results) {
  return std::ranges::all_of(results.provenance,
                             [](const Provenance& run) { return run.state == RunState::complete; });
}

const Provenance& run_of(const Results& results, int run) {
  static const Provenance unknown{.state = RunState::complete};
  const auto index = static_cast<std::size_t>(run);
  return index < results.provenance.size() ? results.provenance[index] : unknown;
}

void append(Results& results, Results more) {
  std::ranges::move(more.unread, std::back_inserter(results.unread));
  if (results.records.empty() && results.provenance.empty()) {
    results.provenance = std::move(more.provenance);
    results.records = std::move(more.records);
    return;
  }
  for (Record& record : more.records) {
    record.run += static_cast<int>(results.provenance.size());
    results.records.push_back(std::move(record));
  }
  std::ranges::move(more.provenance, std::back_inserter(results.provenance));
}

}  // namespace commgauge
