#include "formats/logs/nccl/nccl_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include "results/text.hpp"

namespace commgauge {
namespace {

// The host of each rank. Lines are lost to debug text and left out of pastes; a gap between two
// ranks of one host is that host's.
std::vector<Label> hosts_of_ranks(const NcclRun& run) {
  std::vector<Label> hosts(static_cast<std::size_t>(run.devices.rbegin()->first) + 1);
  std::set<std::pair<std::string_view, std::string_view>> gpus;
  // Some hosts give all their GPUs one short address, and then a repeat says nothing.
  const Label first = run.devices.begin()->second.address;
  const bool are_told_apart =
      contains(first.view(), ":") || std::ranges::any_of(run.devices, [&](auto& entry) {
        return !entry.second.address.empty() && entry.second.address != first;
      });
  auto previous = hosts.end();
  for (const auto& [rank, device] : run.devices) {
    if (device.host.empty()) continue;
    // Containers on several hosts may have one name.
    if (are_told_apart && !device.address.empty() &&
        !gpus.emplace(device.host.view(), device.address.view()).second)
      return std::vector<Label>(hosts.size());
    const auto own = hosts.begin() + rank;
    *own = device.host;
    if (previous != hosts.end() && *previous == *own) std::fill(previous, own, *own);
    previous = own;
  }
  return hosts;
}

void place_devices(const NcclRun& run, Table& table, Provenance& provenance) {
  if (run.devices.empty()) return;
  std::set<int> groups;
  std::set<std::string> names;
  std::vector<Label> seen;
  for (const auto& [rank, device] : run.devices) {
    if (device.host.empty()) continue;
    groups.insert(device.group);
    if (!device.name.empty()) names.insert(device.name.str());
    if (device.group == run.devices.begin()->second.group) seen.push_back(device.host);
  }
  if (!names.empty()) provenance.libraries["gpu"] = fmt::format("{}", fmt::join(names, ", "));
  // With NCCL_TESTS_SPLIT, several groups run at once, and the times are their mean.
  if (groups.size() > 1) table.model.method.edit()->concurrent = static_cast<int>(groups.size());
  const int listed = run.devices.rbegin()->first + 1;
  const bool has_gaps = listed > std::ssize(run.devices);
  // A process that never joined the others lists all that it has. Any other short list was cut.
  const bool is_short = listed < table.group.ranks && listed != run.gpus_per_process;
  // A run that hangs as it connects prints nothing after its devices.
  const bool looks_whole =
      run.rows.empty() && !has_gaps && !seen.empty() && seen.front() != seen.back() &&
      std::ranges::count(seen, seen.front()) == std::ranges::count(seen, seen.back());
  if ((run.has_all_devices || looks_whole) && !is_short && (groups.size() < 2 || !has_gaps)) {
    const std::vector<Label> hosts = groups.size() > 1 ? seen : hosts_of_ranks(run);
    const Group group = Group::of(hosts, hosts.size());
    if (group.nodes || group.ranks != table.group.ranks) table.group = group;
  } else if (groups.size() > 1) {
    table.group = {};
  }
  if (table.group.hosts.empty()) table.some_hosts = Group::of(seen, seen.size()).hosts;
}

// Whether it measures something that we do.
bool identify(const NcclRun& run, Table& table) {
  std::optional<Operation> named = operation_of_program(run.program);
  if (!run.program.empty() && !named) return false;
  const auto readings_with = [&](std::optional<int> ranks) {
    std::vector<NcclReading> readings = possible_readings(run, ranks);
    std::erase_if(readings, [&](const NcclReading& one) { return named && one.op != named; });
    return readings;
  };
  std::vector<NcclReading> readings = readings_with(table.group.ranks);
  if (readings.empty() && table.group.ranks) {
    // People shorten the list of devices when they paste a log.
    readings = readings_with(std::nullopt);
    if (!readings.empty()) table.group = {};
  }
  if (readings.empty() && !run.names_itself && !possible_readings(run, table.group.ranks).empty()) {
    // The command line was another run's.
    named.reset();
    readings = readings_with(table.group.ranks);
  }
  if (named) table.candidates = {*named};
  for (const NcclReading& reading : readings) {
    if (reading.op && !named) table.candidates.push_back(*reading.op);
    if (reading.op && reading.ranks) table.ranks_if[*reading.op] = *reading.ranks;
    table.may_be_foreign |= !reading.op;
  }
  // The first layout has sizes of its own for the gathers.
  return readings.empty() ? !run.layout.is_first : !table.candidates.empty();
}

// The old layout prints a deviation, which nccl-tests holds against these bounds.
bool is_wrong(const NcclRun& run, const NcclRow& row, double wrong, int ranks) {
  if (!run.layout.is_old) return wrong > 0;
  const double bound = row.type == DataType::half || row.type == DataType::bfloat16 ? 1e-2
                       : row.type == DataType::float32                              ? 1e-5
                       : row.type == DataType::float64                              ? 1e-12
                                                                                    : 0;
  return run.is_correct != true && wrong > bound * std::max(ranks - 1, 1);
}

void add_rows(const NcclRun& run, Table& table, Log& log) {
  const Record model = table.model;
  bool has_corrupt = false;
  for (const NcclRow& row : run.rows) {
    for (const NcclPlacement& placement : row.placements) {
      table.model.in_place = placement.in_place;
      if (!table.is_placed) {
        table.model.method.edit()->type = row.type;
        table.model.method.edit()->reduction = row.reduction;
        table.model.method.edit()->root = row.root;
        table.model.method.edit()->verified = placement.wrong.has_value();
      }
      const bool is_right = !placement.wrong ||
                            (placement.may_be_garbled && run.is_correct == true) ||
                            !is_wrong(run, row, *placement.wrong, table.group.ranks.value_or(2));
      if (placement.may_be_garbled && run.is_correct != true && (is_right || !run.is_correct)) {
        ++log.skipped[garbled_row];
        continue;
      }
      if (is_right) {
        const NcclTails& tails = placement.tails;
        if (Record* own = add_row(log, table, row.size, placement.time_us)) {
          RecordDetails details = *own->details;
          std::tie(details.min_us, details.max_us, details.p50_us, details.p95_us, details.p99_us) =
              std::tie(tails.min_us, tails.max_us, tails.p50_us, tails.p95_us, tails.p99_us);
          own->details = details;
        }
        continue;
      }
      has_corrupt = true;
      add_untimed_row(table, row.size, Status::corrupt,
                      run.layout.is_old ? fmt::format("values are off by {}", *placement.wrong)
                                        : fmt::format("{:.0f} wrong values", *placement.wrong));
    }
  }
  table.model.in_place = model.in_place;
  if (run.is_correct == false && !has_corrupt && !table.is_placed) {
    add_untimed_row(table, run.rows.empty() ? 0 : run.rows.back().size, Status::corrupt,
                    "the run reports wrong values at one of its sizes");
  }
}

Bytes next_size(const NcclRun& run) {
  if (run.rows.empty()) return run.first_size;
  const Bytes last = run.rows.back().size;
  if (run.rows.back().placements.size() < run.rows.front().placements.size()) return last;
  if (run.factor < 2) return last + run.step;
  // Printed sizes are rounded down to whole blocks.
  Bytes size = std::max<Bytes>(run.first_size, 1);
  while (size < last) size *= run.factor;
  return size * run.factor;
}

}  // namespace

std::optional<DataType> nccl_type_called(std::string_view name) {
  if (mentions(name, "e4m3")) return DataType::f8e4m3;
  if (mentions(name, "e5m2")) return DataType::f8e5m2;
  if (spells(name, "char") || spells(name, "int"))
    return name.size() == 4 ? DataType::int8 : DataType::int32;
  return spells(name, "bf16") ? DataType::bfloat16 : parse_name<DataType>(lower_case(name));
}

void note_aggregation(std::optional<int> operations, Table& table) {
  if (operations > 1)
    table.model.method.edit()->test = fmt::format("{} in a group call", operations.value_or(0));
}

std::string nccl_version_text(int code) {
  const int major = code < 10000 ? 1000 : 10000;
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

void conclude(const NcclRun& run, Table& table, Log& log) {
  if (!table.is_placed) {
    table.ranks_per_process = run.gpus_per_process.value_or(1);
    if (table.launched && run.gpus_per_process &&
        *table.launched <= most_ranks / *run.gpus_per_process) {
      table.group.ranks = *table.launched * *run.gpus_per_process;
    }
    place_devices(run, table, log.runs.at(static_cast<std::size_t>(table.run)));
    if (run.times_the_cpu || !identify(run, table)) {
      const std::string what = !run.program.empty()  ? run.program
                               : run.layout.is_first ? "a gather from the oldest nccl-tests"
                                                     : "hypercube_perf";
      log.skip(table, run.times_the_cpu ? "the time to enqueue (-C 1)" : what, run.rows.size());
      return;
    }
  }
  add_rows(run, table, log);
  // An excerpt may lack the footer alone.
  const bool has_more = run.rows.empty() || (run.last_size > 0 && next_size(run) <= run.last_size);
  if (table.is_placed || run.is_correct || (run.failure.empty() && !run.breaks_off && !has_more))
    return;
  log.mark_death(table, run.failure.empty() ? silent_death : run.failure, next_size(run));
}

}  // namespace commgauge
