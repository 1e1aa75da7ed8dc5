#include "measure/runs/congestion/congestion.hpp"

#include "measure/engine/paths/paths.hpp"
#include "measure/runs/congestion/bisection.hpp"
#include "measure/runs/congestion/probe.hpp"
#include "measure/runs/memory_limits.hpp"

namespace commgauge {
namespace {

constexpr double share_of_bisection = 0.3;

// GPCNeT's three: 8 bytes, and 8 messages in flight to each neighbour.
std::vector<Task> probes_of(const CongestionPlan& plan) {
  const auto task_of = [&](Operation op, Bytes bytes) {
    Task task = plan.method.task(op, plan.path);
    task.bytes = bytes;
    task.timing = Timing::single;
    if (op == Operation::allreduce) {
      task.type = DataType::float64;
    } else {
      task.ring = Neighbours{};
    }
    if (op == Operation::bandwidth) task.window = 2 * plan.method.window.value_or(8);
    return task;
  };
  return {task_of(Operation::latency, 8), task_of(Operation::bandwidth, plan.bandwidth_bytes),
          task_of(Operation::allreduce, 8)};
}

}  // namespace

void validate_congestion(const RankContext& context, const CongestionPlan& plan) {
  const auto require = [&](const Task& task, const std::vector<std::size_t>& hosts) {
    require_support(task);
    require_memory(context, task, plan.roles.groups_on(hosts));
  };
  for (const Task& probe : probes_of(plan)) require(probe, plan.roles.measuring);
  for (const HostRoles::LoadSet& set : plan.roles.loading) {
    for (const Operation op : set.ops) require(load_task(plan, op, set.hosts.size()), set.hosts);
  }
}

void run_congestion(RankContext& context, const CongestionPlan& plan) {
  const double end_s = context.elapsed_s() + (1 - share_of_bisection) * plan.budget_s;
  ConnectedGroups measuring(context, plan.roles.groups_on(plan.roles.measuring), plan.path);
  Load load(context, plan);
  constexpr double all_parts = 4;
  double parts_left = all_parts;
  if (!plan.method.effort.iterations) context.recorder.budget_left(plan.budget_s);
  for (const Task& probe : probes_of(plan)) {
    // Its steps are by far the longest.
    const double parts = probe.op == Operation::bandwidth ? 2 : 1;
    context.recorder.stage("measuring " + describe(probe) + " with and without load");
    const Recorder::Part part(context.recorder, all_parts - parts_left, parts,
                              all_parts / (1 - share_of_bisection));
    run_probe(context, measuring, load, probe, plan.method.effort,
              std::max(end_s - context.elapsed_s(), 0.1 * plan.budget_s) * parts / parts_left);
    parts_left -= parts;
  }
  load.dismiss();
  measuring.dismiss();
  context.recorder.stage("measuring the bisection bandwidth");
  context.recorder.budget_left(share_of_bisection * plan.budget_s);
  measure_bisection(context, plan, share_of_bisection * plan.budget_s);
}

}  // namespace commgauge
