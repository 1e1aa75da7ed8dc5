// The arithmetic of SimAI's analytical mode with a busbw.yaml, down to its 32-bit floats.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "analysis/cost/distinct.hpp"
#include "analysis/step/bus_table.hpp"
#include "commgauge/error.hpp"
#include "commgauge/training.hpp"

namespace commgauge {
namespace {

using P = Parallelism;

double as_float(double value) { return static_cast<float>(value); }

double exposed(double time, double overlap) {
  return std::trunc(static_cast<float>(time) * static_cast<float>(1 - as_float(overlap)));
}

class Simai {
 public:
  Simai(const Workload& workload, const JobLayout& layout, const BusTable& table)
      : workload_(workload), layout_(layout), table_(table) {}

  StepTime add_up(const ByGroup<double>& overlap) {
    StepTime step{.layout = layout_};
    costs_.clear();
    double base_us = 0;
    for (const WorkloadRow& row : workload_.rows) {
      RowCost cost;
      if (is_recomputed(step.rows.size()))
        cost.compute_us = as_float(row.phases[0].compute_ns) / 1e3;
      for (const Phase& phase : row.phases) {
        const double ns = collective_ns(phase, row, step);
        // The input gradient's collective is booked under the forward pass's group.
        const P account = phase.pass == Pass::weight_gradient
                              ? (phase.group == P::dp_ep ? P::dp_ep : P::dp)
                              : (row.phases[0].group == P::ep ? P::ep : P::tp);
        const double exposed_us = exposed(ns, overlap[account]) / 1e3;
        cost.compute_us += as_float(phase.compute_ns) / 1e3;
        cost.communication_us.at(static_cast<std::size_t>(phase.pass)) = ns / 1e3;
        cost.exposed_us += exposed_us;
        step.exposed_us[account] += exposed_us;
      }
      if (row.name != "embedding_layer") {
        base_us += cost.compute_us + cost.communication_us[0] + cost.communication_us[1];
      }
      step.compute_us += cost.compute_us;
      step.rows.push_back(cost);
    }
    const double slots = static_cast<double>(layout_.micro_batches) * layout_.chunks;
    step.bubble_us = base_us * (layout_.pp - 1) / slots;
    if (layout_.pp_bytes > 0 && (overlap[P::pp] < 1 || has_pipeline_rate())) {
      const double each_us = static_cast<double>(layout_.pp_bytes) / 0x1p30 /
                             as_float(bus_rate(table_, P::pp, Operation::sendrecv)) * 1e6;
      step.exposed_us[P::pp] = exposed(std::trunc(2 * slots * each_us), overlap[P::pp]);
    }
    step.total_us = std::reduce(step.exposed_us.values.begin(), step.exposed_us.values.end(),
                                step.compute_us + step.bubble_us);
    step.low_us = step.high_us = step.total_us;
    for (const auto& [key, cost] : costs_) step.operations.push_back(cost);
    std::ranges::stable_sort(step.operations, std::greater(), &OperationCost::total_us);
    return step;
  }

  [[nodiscard]] bool has_pipeline_rate() const {
    return table_.rates.contains({P::pp, Operation::sendrecv});
  }

 private:
  // Only the first checkpoint and the first initiator take effect.
  [[nodiscard]] bool is_recomputed(std::size_t row) const {
    return workload_.recomputes && !workload_.checkpoints.empty() &&
           !workload_.checkpoint_initiators.empty() && row >= workload_.checkpoints[0] &&
           row < workload_.checkpoint_initiators[0];
  }

  [[nodiscard]] int ranks_of(const Phase& phase) const {
    if (phase.pass != Pass::weight_gradient) return phase.group == P::ep ? layout_.ep : layout_.tp;
    return phase.group == P::dp_ep ? layout_.dp() / layout_.ep : layout_.dp();
  }

  // Which entry of the table prices it, if any does.
  [[nodiscard]] std::optional<std::pair<P, Operation>> entry_of(P group, Operation op) const {
    using Entry = std::pair<P, Operation>;
    if (has(op, trait::rooted)) return std::nullopt;
    if (op == Operation::reduce_scatter) op = Operation::allgather;
    if (group == P::tp) return Entry{P::tp, op};
    const bool tp_fits = layout_.tp <= layout_.gpus_per_server;
    if (group == P::ep && !tp_fits) return std::nullopt;
    if (group == P::ep && op == Operation::alltoall) return Entry{P::ep, op};
    if (group == P::ep || (layout_.gpus == layout_.gpus_per_server && tp_fits)) {
      return op == Operation::allreduce ? std::optional(Entry{P::tp, op}) : std::nullopt;
    }
    return Entry{group == P::dp ? P::dp : P::ep,
                 op == Operation::allreduce ? op : Operation::allgather};
  }

  double collective_ns(const Phase& phase, const WorkloadRow& row, StepTime& step) try {
    const int ranks = ranks_of(phase);
    if (!phase.op || phase.bytes == 0 || ranks == 1) return 0;
    const auto entry = entry_of(phase.group, *phase.op);
    if (!entry) {
      add_distinct(step.warnings, step_warning::SimaiSkipsCollective{phase.group, *phase.op});
      return 0;
    }
    const bool has_floor = workload_.recomputes && phase.pass == Pass::forward;
    const double bytes =
        as_float(static_cast<double>(std::max<Bytes>(phase.bytes, has_floor ? 4096 : 0)));
    const double rate = as_float(bus_rate(table_, entry->first, entry->second));
    const double factor = phase.op == Operation::allreduce ? 2 : 1;
    const double ns = std::trunc(bytes / 0x1p30 / rate * 1e9 * factor * (ranks - 1) / ranks);
    const double us = ns / 1e3;
    OperationCost& cost = costs_[{phase.group, *phase.op, phase.bytes}];
    if (cost.calls == 0) {
      cost = {phase.group,
              *phase.op,
              phase.bytes,
              0,
              {us, us, us, Basis::extrapolated, price_source::Table{table_.name}}};
    }
    ++cost.calls;
    return ns;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, line {}: {}", workload_.name, row.line, error.what()));
  }

  const Workload& workload_;
  JobLayout layout_;
  const BusTable& table_;
  std::map<std::tuple<P, Operation, Bytes>, OperationCost> costs_;
};

}  // namespace

StepTime simai_step(const Workload& workload, const JobLayout& layout, const BusTable& table,
                    const ByGroup<double>& overlap) {
  Simai simai(workload, layout, table);
  StepTime step = simai.add_up(overlap);
  for (const StepWarning& misfit : misfits(workload, layout)) step.warnings.push_back(misfit);
  step.no_overlap_us = simai.add_up({{0, 0, 0, 0, simai.has_pipeline_rate() ? 0.0 : 1.0}}).total_us;
  step.full_overlap_us = simai.add_up({{1, 1, 1, 1, 1}}).total_us;
  if (layout.pp > 1 && (layout.pp_bytes == 0 || overlap[P::pp] == 1))
    step.warnings.emplace_back(step_warning::SimaiSkipsPipeline{layout.pp_bytes > 0});
  return step;
}

}  // namespace commgauge
