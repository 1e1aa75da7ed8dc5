#include "formats/logs/import.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "commgauge/error.hpp"
#include "formats/logs/file_names.hpp"
#include "formats/logs/lone_processes.hpp"

namespace commgauge {
namespace {

[[noreturn]] void refuse(const Log& log, const Table& table, std::string_view why) {
  throw InputError(fmt::format("{}, line {}: {}", log.name, table.line, why));
}

Operation operation_of(const Log& log, const Table& table, const InputOptions& options) {
  const std::vector<Operation>& candidates = table.candidates;
  if (candidates.size() == 1 && !table.may_be_foreign) return candidates[0];
  const auto fits = [&](std::optional<Operation> op) {
    return op && (candidates.empty() || std::ranges::count(candidates, *op) > 0);
  };
  const std::optional<Operation> op = options.op ? options.take_op() : operation_in_name(log.name);
  if (op && fits(op)) return *op;
  std::vector<std::string_view> names;
  for (const Operation candidate : candidates) names.push_back(name_of(candidate));
  const std::string allowed = fmt::format("its columns fit only {}", fmt::join(names, ", "));
  if (options.op) {
    refuse(log, table,
           fmt::format("this table does not match {}op {}: {}", options.flag_prefix,
                       name_of(*options.op), allowed));
  }
  refuse(log, table,
         fmt::format("this table does not say which operation it measured; give {}op",
                     options.flag_prefix) +
             (names.empty() ? "" : " (" + allowed + ")"));
}

int ranks_of(const Log& log, const Table& table, Operation op, const InputOptions& options) {
  if (table.group.ranks) return *table.group.ranks;
  if (table.ranks_if.contains(op)) return table.ranks_if.at(op);
  if (family_of(op) == Family::pair && !table.model.method->congestion) return 2;
  if (const auto ranks = options.ranks ? options.ranks : ranks_in_name(log.name)) return *ranks;
  refuse(log, table,
         fmt::format("this table of {} does not say how many ranks ran it; give {}ranks",
                     name_of(op), options.flag_prefix));
}

// A run that died while it listed its devices ran where the others in its file did.
void lend_group(Log& log) {
  const Table* lender = nullptr;
  for (const Table& table : log.tables) {
    if (table.died_at || table.group.hosts.empty()) continue;
    if (lender != nullptr && std::tie(lender->group.hosts, lender->group.ranks) !=
                                 std::tie(table.group.hosts, table.group.ranks)) {
      return;
    }
    lender = &table;
  }
  for (Table& table : log.tables) {
    if (lender == nullptr || table.group.ranks || table.some_hosts.empty()) continue;
    const bool agrees = std::ranges::all_of(table.some_hosts, [&](Label host) {
      return std::ranges::count(lender->group.hosts, host) > 0;
    });
    if (table.died_at && agrees) table.group = lender->group;
  }
}

void place_rows(const Log& log, Table& table, const InputOptions& options) {
  const Operation op = operation_of(log, table, options);
  const int ranks = ranks_of(log, table, op, options);
  std::optional<int> nodes = table.group.nodes;
  if (!nodes && options.nodes) nodes = std::min(*options.nodes, ranks);
  if (ranks == 1) nodes = 1;
  // One group of several is no pair: the times are the mean of them all.
  const bool is_pair =
      table.group.hosts.size() == 2 &&
      (table.model.method->concurrent.value_or(1) == 1 || op == Operation::multipair);
  const auto end_of = [&](Label host) {
    return table.nic.empty() ? host : Label(fmt::format("{}:{}", host, table.nic));
  };
  const auto ends = is_pair ? std::pair(end_of(table.group.hosts[0]), end_of(table.group.hosts[1]))
                            : std::pair<Label, Label>();
  for (Record& row : table.rows) {
    row.op = op;
    row.ranks = ranks;
    row.nodes = nodes;
    if (is_pair) std::tie(row.src, row.dst) = ends;
    if (op == Operation::get) std::swap(row.src, row.dst);
    if (!has(op, trait::reduces)) row.method.edit()->reduction.reset();
    if (table.rates_are_sums && has(op, trait::both_ways) && row.time_us) *row.time_us *= 2;
  }
}

}  // namespace

void tell_choices_apart(std::span<Log> logs) {
  std::set<std::string_view> choices;
  for (const Log& log : logs) {
    for (const Table& table : log.tables) {
      if (table.model.backend == BackendKind::nccl) choices.insert(table.choices.view());
    }
  }
  for (Log& log : logs) {
    for (Table& table : log.tables) {
      if (choices.size() < 2 || table.choices.empty()) continue;
      const Label test =
          table.model.method->test.empty()
              ? table.choices
              : Label(fmt::format("{}, {}", table.model.method->test, table.choices));
      table.model.method.edit()->test = test;
      for (Record& row : table.rows) row.method.edit()->test = test;
    }
  }
}

Results import_log(Log& log, const InputOptions& options) {
  lend_group(log);
  for (Table& table : log.tables) {
    if (table.died_at) {
      add_untimed_row(table, *table.died_at, Status::failed,
                      log.runs.at(static_cast<std::size_t>(table.run)).state_detail);
    }
    if (table.is_skipped) table.rows.clear();
    if (!table.rows.empty() && !table.is_placed) place_rows(log, table, options);
    if (table.rows.empty() && !table.is_skipped) {
      log.gaps.push_back(
          fmt::format("{}, line {}: no row of this table could be read.", log.name, table.line));
    }
  }
  flag_lone_processes(log);
  Results results;
  std::vector<std::set<std::string>> hosts(log.runs.size());
  for (Table& table : log.tables) {
    if (table.rows.empty()) continue;
    const auto run = static_cast<std::size_t>(table.run);
    for (const Label host : table.group.hosts) {
      if (hosts[run].insert(host.str()).second) log.runs[run].hosts.push_back(host.str());
    }
    for (Record& row : std::exchange(table.rows, {})) {
      const bool is_block = table.sizes_are_blocks && has(row.op, trait::in_blocks) &&
                            (!table.is_placed || row.status == Status::ok);
      if (is_block && row.bytes > largest_size) refuse(log, table, "a size is above 1 TiB");
      if (is_block) row.bytes *= static_cast<Bytes>(row.ranks);
      row.run = table.run;
      results.records.push_back(row);
    }
  }
  results.provenance = log.runs;
  return results;
}

}  // namespace commgauge
