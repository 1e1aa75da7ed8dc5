#include "measure/crew.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace commgauge {

Groups strided_groups(int ranks, int size, int stride) {
  Groups groups(static_cast<std::size_t>(ranks / size));
  for (int rank = 0; rank < ranks; ++rank) {
    const int group = rank / (size * stride) * stride + rank % stride;
    groups[static_cast<std::size_t>(group)].push_back(rank);
  }
  return groups;
}

Groups groups_for(Operation op, const Roster& roster) {
  const int ranks = roster.ranks();
  const auto& by_host = roster.ranks_by_host();
  if (family_of(op) == Family::pair) return {{0, by_host.size() > 1 ? by_host[1].front() : 1}};
  if (family_of(op) == Family::copy) return strided_groups(ranks, 1, 1);
  if (family_of(op) != Family::pairs) return strided_groups(ranks, ranks, 1);

  // The first half of the ranks, host by host, sends to the second half.
  std::vector<int> order;
  for (const std::vector<int>& local : by_host)
    order.insert(order.end(), local.begin(), local.end());
  Groups pairs;
  for (std::size_t i = 0; i < order.size() / 2; ++i) {
    pairs.push_back({order[i], order[i + (order.size() + 1) / 2]});
  }
  return pairs;
}

std::optional<Task> assign(Task task, const Groups& groups, int rank) {
  for (const std::vector<int>& group : groups) {
    const auto found = std::ranges::find(group, rank);
    if (found == group.end()) continue;
    task.rank = static_cast<int>(found - group.begin());
    task.ranks = static_cast<int>(group.size());
    if (family_of(task.op) == Family::pair || family_of(task.op) == Family::pairs) {
      task.peer = 1 - task.rank;
      task.initiator = task.rank == 0;
    }
    return task;
  }
  return std::nullopt;
}

Crew::Crew(Job& job, Groups groups, Path path)
    : job_(job), groups_(std::move(groups)), path_(path) {
  std::optional<int> colour;
  for (const std::vector<int>& group : groups_) {
    if (std::ranges::count(group, job.rank()) == 0) continue;
    own_group_ = &group;
    colour = group.front();
  }
  const bool nccl = path.backend == BackendKind::nccl;
  job.lockstep.announce({nccl ? "starting NCCL" : "creating communicators"});
  everyone_ = job.control.split(colour ? std::optional(0) : std::nullopt);
  if (colour) {
    const auto place = std::ranges::find(members(), job.rank()) - members().begin();
    group_ = everyone_->split(colour, static_cast<int>(place));
  }
  const double start_s = job.lockstep.elapsed_s();
  if (colour) fabric_ = job.fabric(*group_, path);
  job.lockstep.drain();
  // NCCL takes seconds to start, which a short budget could not spare.
  if (nccl) job.lockstep.discount(job.lockstep.elapsed_s() - start_s);
}

void Crew::dismiss() {
  job_.lockstep.announce({"closing communicators"});
  const double start_s = job_.lockstep.elapsed_s();
  fabric_.reset();
  group_.reset();
  everyone_.reset();
  job_.lockstep.drain();
  if (path_.backend == BackendKind::nccl)
    job_.lockstep.discount(job_.lockstep.elapsed_s() - start_s);
}

}  // namespace commgauge
