#include "measure/runs/connected_groups.hpp"

#include <algorithm>

#include "measure/engine/paths/paths.hpp"

namespace commgauge {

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

ConnectedGroups::ConnectedGroups(RankContext& context, Groups groups, Path path, Traffic traffic)
    : context_(context), groups_(std::move(groups)), path_(path) {
  std::optional<int> colour;
  for (const std::vector<int>& group : groups_) {
    if (std::ranges::count(group, context.rank()) == 0) continue;
    own_group_ = &group;
    colour = group.front();
  }
  announce_start();
  const double start_s = context.lockstep.elapsed_s();
  everyone_ = context.control.split(colour ? std::optional(0) : std::nullopt, 0);
  if (colour) {
    group_ = everyone_->split(colour, place_of(context.rank()));
    engines_ = open_engines(context, *group_, path, traffic);
  }
  // NCCL takes seconds to start, which a short budget could not spare.
  context.lockstep.discount(context.lockstep.elapsed_s() - start_s);
  context.lockstep.drain();
}

void ConnectedGroups::announce_start() {
  context_.lockstep.announce(
      {path_.backend == BackendKind::nccl ? "starting NCCL" : "creating communicators"},
      connecting_seconds(path_, groups_.front().size()));
}

void ConnectedGroups::restart() {
  announce_start();
  const double start_s = context_.lockstep.elapsed_s();
  if (engines_) engines_->restart();
  context_.lockstep.discount(context_.lockstep.elapsed_s() - start_s);
  context_.lockstep.drain();
}

void ConnectedGroups::dismiss() {
  context_.lockstep.announce({"closing communicators"},
                             connecting_seconds(path_, groups_.front().size()));
  const double start_s = context_.lockstep.elapsed_s();
  engines_.reset();
  group_.reset();
  everyone_.reset();
  context_.lockstep.discount(context_.lockstep.elapsed_s() - start_s);
  context_.lockstep.drain();
}

}  // namespace commgauge
