#include "formats/logs/tools/nccl_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace commgauge {
namespace {

// With NCCL_TESTS_SPLIT, several groups run at once, and the times are their mean.
void place_devices(const NcclRun& run, Table& table, Provenance& provenance) {
  std::set<int> groups;
  std::set<std::string> names;
  std::vector<Label> hosts;
  for (const auto& [rank, device] : run.devices) {
    groups.insert(device.group);
    if (!device.name.empty()) names.insert(device.name.str());
    if (device.group == run.devices.begin()->second.group) hosts.push_back(device.host);
  }
  if (!names.empty()) provenance.libraries["gpu"] = fmt::format("{}", fmt::join(names, ", "));
  if (hosts.empty()) return;
  const Group listed = Group::of(hosts, hosts.size());
  // A run that hangs as it connects prints nothing after its devices.
  const bool looks_whole =
      run.rows.empty() && listed.hosts.size() > 1 &&
      std::ranges::count(hosts, hosts.front()) == std::ranges::count(hosts, hosts.back());
  if ((run.has_all_devices || looks_whole) &&
      run.devices.rbegin()->first + 1 == std::ssize(run.devices)) {
    table.group = listed;
  } else if (table.group.hosts.empty()) {
    table.some_hosts = listed.hosts;
  }
  if (groups.size() > 1) table.model.concurrent = static_cast<int>(groups.size());
}

// Whether it measures something that we do.
bool identify(const NcclRun& run, Table& table) {
  const std::optional<Operation> named = operation_of_program(run.program);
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
  if (named) table.candidates = {*named};
  for (const NcclReading& reading : readings) {
    if (reading.op && !named) table.candidates.push_back(*reading.op);
    if (reading.op && reading.ranks) table.ranks_if[*reading.op] = *reading.ranks;
    table.may_be_foreign |= !reading.op;
  }
  return readings.empty() || !table.candidates.empty();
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
      if (!table.is_ours) {
        table.model.type = row.type;
        table.model.reduction = row.reduction;
        table.model.root = row.root;
        table.model.verified = placement.wrong.has_value();
      }
      if (!placement.wrong ||
          !is_wrong(run, row, *placement.wrong, table.group.ranks.value_or(2))) {
        add_row(log, table, row.size, placement.time_us);
        continue;
      }
      has_corrupt = true;
      add_untimed_row(table, row.size, Status::corrupt,
                      run.layout.is_old ? fmt::format("values are off by {}", *placement.wrong)
                                        : fmt::format("{:.0f} wrong values", *placement.wrong));
    }
  }
  table.model.in_place = model.in_place;
  if (run.is_correct == false && !has_corrupt && !table.is_ours) {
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

std::string nccl_version_text(int code) {
  const int major = code < 10000 ? 1000 : 10000;
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

void conclude(const NcclRun& run, Table& table, Log& log) {
  if (!table.is_ours) {
    if (run.launched_ranks && run.gpus_per_process &&
        *run.launched_ranks <= most_ranks / *run.gpus_per_process) {
      table.group.ranks = *run.launched_ranks * *run.gpus_per_process;
    }
    place_devices(run, table, log.runs.at(static_cast<std::size_t>(table.run)));
    if (run.times_the_cpu || !identify(run, table)) {
      const std::string what = run.program.empty() ? "hypercube_perf" : run.program;
      log.skip(table, run.times_the_cpu ? "the time to enqueue (-C 1)" : what, run.rows.size());
      return;
    }
  }
  add_rows(run, table, log);
  // An excerpt may lack the footer alone.
  const bool has_more = run.rows.empty() || (run.last_size > 0 && next_size(run) <= run.last_size);
  if (table.is_ours || run.is_correct || (run.failure.empty() && !run.breaks_off && !has_more))
    return;
  log.mark_death(table, run.failure.empty() ? silent_death : run.failure, next_size(run));
}

}  // namespace commgauge
