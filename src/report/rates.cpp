#include "report/rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <ostream>
#include <set>

#include "results/runs.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_tiers_in_a_line = 5;

// From the bottom layer up, and inside a host before across hosts.
std::vector<const Tier*> tiers_in_order(const Diagnosis& diagnosis) {
  std::vector<const Tier*> tiers;
  for (const Tier& tier : diagnosis.tiers) tiers.push_back(&tier);
  std::ranges::stable_sort(tiers, {}, [](const Tier* tier) {
    return std::pair{tier->layer, !tier->local};
  });
  return tiers;
}

// Such as "397 Mb/s across hosts (latency 50 us)". The tests under load are left to the table.
std::optional<std::string> rates_in_words(const Tier& tier, RateUnit unit) {
  using enum TierKind;
  if (tier.kind == across_switches_loaded || tier.kind == light_load || tier.kind == all_rails ||
      tier.kind == across_rails || (!tier.GBps && !tier.latency_us))
    return std::nullopt;
  const std::string where = (tier.kind == same_switch ? "on the " : "") + title_of(tier);
  const std::string latency =
      tier.latency_us ? fmt::format("latency {} us", format_rounded(*tier.latency_us)) : "";
  if (!tier.GBps) return latency + ' ' + where;
  return fmt::format("{} {}{}", format_rate(*tier.GBps, unit), where,
                     latency.empty() ? "" : " (" + latency + ")");
}

std::string_view lead_of(Layer layer) {
  return layer == Layer::host_memory         ? "Without GPUs"
         : layer == Layer::gpu_copies        ? "Copies"
         : layer == Layer::gpu_nvlink_domain ? "NVLink"
                                             : "GPU to GPU";
}

// Each operation rounds the size to whole elements for every rank.
Bytes nominal_bytes(const Record& record) {
  const Bytes power = std::bit_ceil(record.bytes);
  return record.bytes > power - power / 8 ? power : record.bytes;
}

// The collectives of `check`, by back end and memory, then by hosts and ranks, operation and size.
using CollectivePath = std::pair<MemoryKind, BackendKind>;
using SweepOfSizes = std::map<Bytes, const Record*>;
using CollectiveScales = std::map<std::pair<int, int>, std::map<Operation, SweepOfSizes>>;

std::map<CollectivePath, CollectiveScales> collectives_of_checks(const Results& results) {
  std::map<CollectivePath, CollectiveScales> paths;
  for (const Record& record : results.records) {
    if (family_of(record.op) != Family::collective || record.bytes == 0 ||
        run_of(results, record.run).plan.empty())
      continue;
    // Operations that MPI cannot do on the device are staged, and belong in the same row.
    const MemoryKind memory =
        record.memory == MemoryKind::cuda_staged ? MemoryKind::cuda : record.memory;
    const Bytes size = nominal_bytes(record);
    paths[{memory, record.backend}][{record.nodes.value_or(1), record.ranks}][record.op][size] =
        &record;
  }
  return paths;
}

// The largest that all sweeps reached. If that is too small to show bandwidth, half of
// them will do, so that one slow sweep does not spoil the table.
Bytes common_size(const CollectiveScales& scales) {
  std::map<Bytes, std::size_t> reached;
  std::size_t sweeps = 0;
  for (const auto& [scale, ops] : scales) {
    sweeps += ops.size();
    for (const auto& [op, sweep] : ops) {
      for (const auto& [size, record] : sweep) ++reached[size];
    }
  }
  const auto fitness = [&](const auto& size) {
    return std::tuple{size.second == sweeps && size.first >= 256 * kibibyte,
                      std::min(2 * size.second, sweeps), size.first};
  };
  return std::ranges::max_element(reached, {}, fitness)->first;
}

std::string collective_cell(const SweepOfSizes& sweep, Bytes size, RateUnit unit) {
  const auto is_broken = [](const auto& row) { return row.second->status != Status::ok; };
  if (const auto broken = std::ranges::find_if(sweep, is_broken); broken != sweep.end())
    return std::string(name_of(broken->second->status));
  const auto rate = sweep.contains(size) ? busbw_GBps(*sweep.at(size)) : std::nullopt;
  return rate ? format_number(in_unit(*rate, unit)) : "-";
}

void print_collectives(std::ostream& out, const CollectivePath& path, CollectiveScales& scales,
                       RateUnit unit) {
  std::set<Operation> ops;
  for (const auto& [scale, sweeps] : scales) {
    for (const auto& [op, sweep] : sweeps) ops.insert(op);
  }
  const Bytes size = common_size(scales);
  std::vector<Row> rows{{"hosts", "ranks"}};
  for (const Operation op : ops) rows[0].emplace_back(name_of(op));
  bool has_gap = false;
  for (auto& [scale, sweeps] : scales) {
    Row& row = rows.emplace_back(Row{fmt::to_string(scale.first), fmt::to_string(scale.second)});
    for (const Operation op : ops) row.push_back(collective_cell(sweeps[op], size, unit));
    has_gap = has_gap || std::ranges::count(row, "-") > 0;
  }
  out << fmt::format("\nCollectives of {} ({}, {} memory): bus bandwidth in {}\n",
                     format_memory(size), name_of(path.second), name_of(path.first), name_of(unit));
  print_columns(out, rows, "r");
  if (has_gap) out << "  A dash was not measured at this size. commgauge show lists every size.\n";
}

// That of the highest layer on the most ranks, at its largest size.
const Record* widest_allreduce(const Results& results) {
  const Record* widest = nullptr;
  for (const auto& [path, scales] : collectives_of_checks(results)) {
    for (const auto& [scale, sweeps] : scales) {
      if (!sweeps.contains(Operation::allreduce)) continue;
      for (const auto& [size, record] : sweeps.at(Operation::allreduce)) {
        if (busbw_GBps(*record)) widest = record;
      }
    }
  }
  return widest;
}

}  // namespace

void print_main_rates(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                      RateUnit unit) {
  std::vector<std::pair<std::string_view, std::vector<std::string>>> lines;
  const bool has_gpus = std::ranges::any_of(
      diagnosis.tiers, [](const Tier& tier) { return tier.layer != Layer::host_memory; });
  const bool has_bad_pairs = std::ranges::any_of(
      diagnosis.findings, [](const Finding& finding) { return finding.pair_count > 0; });
  for (const Tier* tier : tiers_in_order(diagnosis)) {
    const std::optional<std::string> rates = rates_in_words(*tier, unit);
    if (!rates) continue;
    const std::string_view lead = has_gpus        ? lead_of(tier->layer)
                                  : has_bad_pairs ? "Other pairs"
                                                  : "Typical pair";
    const auto line = std::ranges::find(lines, lead, &decltype(lines)::value_type::first);
    (line != lines.end() ? *line : lines.emplace_back(lead, std::vector<std::string>()))
        .second.push_back(*rates);
  }
  if (const Record* const allreduce = widest_allreduce(results)) {
    lines.push_back(
        {"All-reduce",
         {fmt::format("{} bus bandwidth on {} of {}, with messages of {}",
                      format_rate(busbw_GBps(*allreduce).value_or(0), unit),
                      count_of(static_cast<std::size_t>(allreduce->ranks),
                               allreduce->memory == MemoryKind::host ? "rank" : "GPU"),
                      count_of(static_cast<std::size_t>(allreduce->nodes.value_or(1)), "host"),
                      format_memory(nominal_bytes(*allreduce)))}});
  }
  for (const auto& [lead, rates] : lines) {
    print_wrapped(out, fmt::format("  {:<14}", std::string(lead) + ':'),
                  list_some(rates, most_tiers_in_a_line));
  }
}

std::vector<Row> tier_rows(const Diagnosis& diagnosis, RateUnit unit) {
  std::vector<Row> rows{
      {"layer", "path", "pairs", std::string(name_of(unit)), "of line rate", "latency us"}};
  for (const Tier* tier : tiers_in_order(diagnosis)) {
    const auto& share = tier->share_of_expected;
    rows.push_back({std::string(name_of(tier->layer)), title_of(*tier), fmt::to_string(tier->pairs),
                    tier->GBps ? format_number(in_unit(*tier->GBps, unit)) : "",
                    share ? fmt::format("{:.0f}%", 100 * *share) : "",
                    tier->latency_us ? format_number(*tier->latency_us) : ""});
  }
  return rows;
}

void print_all_rates(std::ostream& out, const Results& results, const Diagnosis& diagnosis,
                     RateUnit unit) {
  if (!diagnosis.tiers.empty()) {
    out << "\nA typical pair, one way\n";
    print_columns(out, tier_rows(diagnosis, unit), "llr");
  }
  for (auto& [path, scales] : collectives_of_checks(results))
    print_collectives(out, path, scales, unit);
}

}  // namespace commgauge
