#include "formats/json/first_release.hpp"

#include <bit>

namespace commgauge {
namespace {

std::optional<std::string> value_of_flag(const std::vector<std::string>& command,
                                         const std::string& flag) {
  std::optional<std::string> value;
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (command[i] == flag && i + 1 < command.size()) value = command[i + 1];
    if (command[i].starts_with(flag + '=')) value = command[i].substr(flag.size() + 1);
  }
  return value;
}

void complete_run(Provenance& run, bool has_sendrecv) {
  if (run.criteria || !run.imported_from.empty() || run.command.size() < 2 ||
      run.command[1] != "check") {
    return;
  }
  Criteria& criteria = run.criteria.emplace();
  if (const auto rate = value_of_flag(run.command, "--expect"))
    criteria.expected_GBps = parse_rate(*rate);
  if (run.ranks.size() < 2) return;

  const std::size_t hosts = run.hosts.size();
  run.plan = {{.ops = {Operation::latency, Operation::bandwidth}, .nodes = hosts > 1 ? 2 : 1}};
  PlannedStage stage{{Operation::allreduce, Operation::allgather, Operation::reduce_scatter,
                      Operation::alltoall, Operation::broadcast}};
  if (has_sendrecv) stage.ops.push_back(Operation::sendrecv);
  if (const auto size = value_of_flag(run.command, "--largest")) stage.largest = parse_size(*size);
  for (std::size_t nodes = hosts > 1 ? 2 : 1; nodes <= hosts; ++nodes) {
    stage.nodes = static_cast<int>(nodes);
    if (std::has_single_bit(nodes) || nodes == hosts) run.plan.push_back(stage);
  }
}

void complete_rank(RankInfo& rank) {
  if (!rank.driver_shows_no_gpu && rank.no_gpu.find("shows no device") != std::string::npos)
    rank.driver_shows_no_gpu = true;
}

}  // namespace

void complete_first_release(Results& results) {
  // The earliest files of this format are from before `check` ran it.
  const bool has_sendrecv =
      std::ranges::count(results.records, Operation::sendrecv, &Record::op) > 0;
  for (Provenance& run : results.provenance) {
    complete_run(run, has_sendrecv);
    for (RankInfo& rank : run.ranks) complete_rank(rank);
  }
}

}  // namespace commgauge
