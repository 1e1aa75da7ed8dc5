#include "analysis/plan/as_workload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commgauge/error.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_workload_rows = 10'000'000;

WorkloadRow empty_row(std::string name) {
  return {std::move(name),
          0,
          {Phase{Pass::forward}, Phase{Pass::input_gradient},
           Phase{.pass = Pass::weight_gradient, .group = Parallelism::dp}}};
}

void set_collective(Phase& phase, const OperationCost& cost) {
  std::tie(phase.op, phase.group, phase.bytes) = std::tie(cost.op, cost.group, cost.bytes);
}

}  // namespace

Workload workload_of(const TrainingJob& job, const LayoutEstimate& estimate) {
  const StepTime& time = estimate.time;
  const JobLayout& layout = time.layout;
  Workload workload{.name = job.model.name,
                    .sizes = {layout.gpus, layout.tp, layout.ep, layout.pp, layout.chunks,
                              layout.micro_batches, layout.pp_bytes}};
  std::vector<const OperationCost*> inner;
  std::vector<const OperationCost*> outer;
  const auto layers = static_cast<std::size_t>(layout.micro_batches);
  std::size_t calls = layers;
  for (const OperationCost& cost : time.operations) {
    if (cost.group == Parallelism::pp) continue;
    const bool is_inner = cost.group == Parallelism::tp || cost.group == Parallelism::ep;
    (is_inner ? inner : outer).push_back(&cost);
    calls += cost.calls;
  }
  if (calls > most_workload_rows)
    throw InputError(fmt::format("the workload would have over {} rows; give a smaller --batch",
                                 most_workload_rows));

  // Each row has one call in the forward pass and one in the backward pass, and the kinds take
  // turns.
  std::vector<std::pair<double, WorkloadRow>> rows;
  for (const OperationCost* cost : inner) {
    for (std::size_t call = 0; call < cost->calls; call += 2) {
      WorkloadRow& row =
          rows.emplace_back(static_cast<double>(call) / static_cast<double>(cost->calls),
                            empty_row("layer"))
              .second;
      set_collective(row.phases[0], *cost);
      if (call + 1 < cost->calls) set_collective(row.phases[1], *cost);
    }
  }
  std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first; });
  rows.resize(std::max(rows.size(), layers), {1, empty_row("layer")});
  const double each_ns =
      (time.compute_us + time.host_us + time.context_us) * 1e3 / static_cast<double>(rows.size());
  const double forward_share = estimate.layout.recompute == Recompute::full ? 0.25 : 1.0 / 3;
  for (auto& [place, row] : rows) {
    row.phases[0].compute_ns = each_ns * forward_share;
    row.phases[1].compute_ns = each_ns * (1 - forward_share);
    workload.rows.push_back(std::move(row));
  }
  for (const OperationCost* cost : outer) {
    WorkloadRow row = empty_row("parameters");
    set_collective(row.phases[2], *cost);
    workload.rows.insert(workload.rows.end(), cost->calls, row);
  }
  workload.rows.push_back(empty_row("optimizer1"));
  workload.rows.back().phases[0].compute_ns = time.optimizer_us * 1e3;
  return workload;
}

}  // namespace commgauge
