#include "formats/logs/lone_processes.hpp"

#include <set>

#include "results/text.hpp"

namespace commgauge {

void flag_lone_processes(Log& log) {
  std::map<int, const Table*> alone;
  std::set<int> joined;
  for (const Table& table : log.tables) {
    if (table.is_placed || table.rows.empty() || !table.rows[0].time_us) continue;
    if (table.rows[0].ranks > table.ranks_per_process || table.model.method->concurrent > 1)
      joined.insert(table.run);
    alone.emplace(table.run, &table);
  }
  std::erase_if(alone, [&](const auto& entry) { return joined.contains(entry.first); });
  if (alone.empty()) return;
  bool was_one_launch = false;
  bool sent_nothing = false;
  std::set<std::string_view> hosts;
  for (const auto& [run, table] : alone) {
    was_one_launch = was_one_launch || table->launched > 1 || table->is_one_of_several;
    sent_nothing = sent_nothing || table->rows[0].ranks == 1;
    for (const Label host : table->group.hosts) hosts.insert(host.view());
  }
  if (was_one_launch || (sent_nothing && hosts.size() > 1)) {
    log.gaps.push_back(fmt::format(
        "In {}, the ranks never joined: each process ran alone, so nothing was sent{}. Build the "
        "benchmark with the launcher's MPI (MPI=1), and check srun's --mpi.",
        log.name, sent_nothing ? "" : " between them"));
  } else if (sent_nothing) {
    log.remarks.push_back(
        fmt::format("{} has a run with only one rank, so nothing was sent. If more ranks were "
                    "launched, they never joined into one job.",
                    log.name));
  } else if (hosts.size() > 1) {
    log.remarks.push_back(
        fmt::format("{} has runs of one process each on {}. If they were launched as one job, the "
                    "ranks never joined.",
                    log.name, count_of(hosts.size(), "host")));
  }
}

}  // namespace commgauge
