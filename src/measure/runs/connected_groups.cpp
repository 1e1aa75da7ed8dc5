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

ConnectedGroups::ConnectedGroups(RankContext& context, Groups groups, Path path)
    : context_(context), groups_(std::move(groups)), path_(path) {
  std::optional<int> colour;
  for (const std::vector<int>& group : groups_) {
    if (std::ranges::count(group, context.rank()) == 0) continue;
    own_group_ = &group;
    colour = group.front();
  }
  const bool nccl = path.backend == BackendKind::nccl;
  context.lockstep.announce({nccl ? "starting NCCL" : "creating communicators"});
  const double start_s = context.lockstep.elapsed_s();
  everyone_ = context.control.split(colour ? std::optional(0) : std::nullopt, 0);
  if (colour) {
    const auto place = std::ranges::find(members(), context.rank()) - members().begin();
    group_ = everyone_->split(colour, static_cast<int>(place));
  }
  if (colour) engines_ = open_engines(context, *group_, path);
  // NCCL takes seconds to start, which a short budget could not spare.
  context.lockstep.discount(context.lockstep.elapsed_s() - start_s);
  context.lockstep.drain();
}

void ConnectedGroups::dismiss() {
  context_.lockstep.announce({"closing communicators"});
  const double start_s = context_.lockstep.elapsed_s();
  engines_.reset();
  group_.reset();
  everyone_.reset();
  context_.lockstep.discount(context_.lockstep.elapsed_s() - start_s);
  context_.lockstep.drain();
}

}  // namespace commgauge
