#include "formats/logs/log.hpp"

#include <unordered_set>
#include <utility>

namespace commgauge {

Group Group::of(std::span<const Label> host_of_rank, std::size_t ranks) {
  Group group{static_cast<int>(ranks)};
  if (ranks > host_of_rank.size()) return group;
  std::unordered_set<Label> seen;
  for (const Label host : host_of_rank.first(ranks)) {
    if (host.empty()) return {group.ranks};
    if (seen.insert(host).second) group.hosts.push_back(host);
  }
  group.nodes = static_cast<int>(group.hosts.size());
  return group;
}

int Log::start_run(std::string_view tool) {
  current = launch.repeats ? launch : std::exchange(launch, {});
  runs.push_back({.state = RunState::complete,
                  .imported_from = name,
                  .command = current.command,
                  .libraries = current.libraries});
  runs.back().libraries.try_emplace(std::string(tool), unknown_fact);
  return static_cast<int>(runs.size()) - 1;
}

Group Log::pair_of(const Launch& used) const {
  if (used.host_of_rank.size() >= 2) return Group::of(used.host_of_rank, 2);
  // Of more ranks, the first two may share a host.
  if (used.group.ranks > 2) return {2};
  Group group =
      used.group.hosts.empty() && used.group.nodes.value_or(2) == 2 && !announced_pair.hosts.empty()
          ? announced_pair
          : used.group;
  group.ranks = 2;
  return group.nodes > 2 ? Group{2} : group;
}

Table& Log::start_table(int run, std::size_t line, Record model) {
  model.method.edit()->statistic = model.method->statistic.value_or(Statistic::mean_of_ranks);
  return tables.emplace_back(Table{.line = line,
                                   .run = run,
                                   .model = model,
                                   .launched = current.group.ranks,
                                   .is_one_of_several = writer_rank > 0,
                                   .choices = current.choices});
}

void Log::take_back(Table& table) {
  table.is_skipped = true;
  if (&table != &tables.back()) return;
  const int run = table.run;
  tables.pop_back();
  if (run + 1 < std::ssize(runs) || (!tables.empty() && tables.back().run == run)) return;
  runs.pop_back();
  if (!launch.host_of_rank.empty()) current.host_of_rank = std::move(launch.host_of_rank);
  launch = current;
}

void Log::skip(Table& table, std::string_view what, std::size_t rows) {
  table.is_skipped = true;
  skipped[fmt::format("{:.60}, which commgauge does not measure", what)] += rows;
}

void Log::mark_death(Table& table, std::string_view why, Bytes size) {
  Provenance& run = runs.at(static_cast<std::size_t>(table.run));
  run.state = RunState::failed;
  run.state_detail = why;
  table.died_at = size;
}

void Log::revive(Table& table) {
  Provenance& run = runs.at(static_cast<std::size_t>(table.run));
  run.state = RunState::complete;
  run.state_detail.clear();
  table.died_at.reset();
}

Record* add_row(Log& log, Table& table, Bytes bytes, double time_us) {
  if (!std::isfinite(time_us) || time_us < 1e-6) {
    ++log.skipped["a time or rate of zero"];
    return nullptr;
  }
  Record& row = table.rows.emplace_back(table.model);
  row.bytes = bytes;
  row.time_us = time_us;
  return &row;
}

Record& add_untimed_row(Table& table, Bytes bytes, Status status, std::string_view reason) {
  Record& row = table.rows.emplace_back(table.model);
  row.bytes = bytes;
  row.status = status;
  row.reason = reason;
  return row;
}

}  // namespace commgauge
