// Adds up a step: compute, what overlap leaves of each collective, and the pipeline's bubble.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "analysis/cost/distinct.hpp"
#include "analysis/step/fault_price.hpp"
#include "commgauge/error.hpp"
#include "commgauge/training.hpp"

namespace commgauge {
namespace {

constexpr std::size_t no_collective = SIZE_MAX;

// The compute that nothing hides behind yet, in the forward and in the backward pass.
using Cover = std::array<double, 2>;

double hide(double wanted_us, double& cover_us) {
  const double hidden_us = std::min(wanted_us, cover_us);
  cover_us -= hidden_us;
  return hidden_us;
}

std::size_t side_of(const Work& work) {
  return work.slot == Slot::backward || work.phase.pass != Pass::forward ? 1 : 0;
}

bool is_data_parallel(Parallelism group) {
  return group == Parallelism::dp || group == Parallelism::dp_ep;
}

class Step {
 public:
  Step(const Workload& workload, const JobLayout& layout)
      : workload_(workload), layout_(layout), work_(work_of(workload)) {
    std::map<std::tuple<Parallelism, Operation, Bytes>, std::size_t> places;
    for (const Work& work : work_) {
      const Phase& phase = work.phase;
      if (!phase.op || phase.bytes == 0 || layout.sizes()[phase.group] == 1) {
        kinds_.push_back(no_collective);
        continue;
      }
      const auto [place, is_new] =
          places.try_emplace({phase.group, *phase.op, phase.bytes}, operations_.size());
      if (is_new) {
        operations_.push_back({phase.group, *phase.op, phase.bytes});
        lines_.push_back(workload.rows[work.row].line);
      }
      ++operations_[place->second].calls;
      kinds_.push_back(place->second);
    }
    if (layout.pp > 1 && layout.pp_bytes > 0) {
      operations_.push_back({Parallelism::pp, Operation::sendrecv, layout.pp_bytes,
                             2 * static_cast<std::size_t>(layout.chunks) *
                                 static_cast<std::size_t>(layout.micro_batches)});
      lines_.push_back(1);
    }
    // Neighbouring rows of one name are one layer.
    for (std::size_t row = 0; row < workload.rows.size(); ++row) {
      const bool continues = row > 0 && workload.rows[row].name == workload.rows[row - 1].name;
      layers_.push_back(continues ? layers_.back() : row);
    }
  }

  void price(const Pricer& pricer, double network_scale) {
    ByGroup<Shape> shapes;
    for (const Parallelism group : parallelisms) shapes[group] = shape_of(layout_, group);
    for (std::size_t i = 0; i < operations_.size(); ++i) try {
        OperationCost& cost = operations_[i];
        cost.each = pricer(cost.group, cost.op, shapes[cost.group], cost.bytes, network_scale);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}, line {}: {}", workload_.name, lines_[i], error.what()));
      }
  }

  [[nodiscard]] StepTime add_up(const ByGroup<double>& overlap,
                                double Estimate::*time = &Estimate::time_us) const {
    StepTime step{.layout = layout_, .rows = std::vector<RowCost>(workload_.rows.size())};
    std::vector<Cover> beside(workload_.rows.size());
    double stage_us = 0;  // what every stage spends on its micro-batches
    const auto on_every_stage = [](const Work& work) {
      return work.slot != Slot::outside && !work.first_stage_only;
    };
    for (const Work& work : work_) {
      const double us = work.phase.compute_ns / 1e3;
      step.compute_us += us;
      step.rows[work.row].compute_us += us;
      beside[layers_[work.row]].at(side_of(work)) += us;
      if (on_every_stage(work)) stage_us += us;
    }
    const auto expose = [&](bool data_parallel, auto cover_of) {
      for (std::size_t i = 0; i < work_.size(); ++i) {
        const Work& work = work_[i];
        const Parallelism group = work.phase.group;
        if (kinds_[i] == no_collective || is_data_parallel(group) != data_parallel) continue;
        const double us = operations_[kinds_[i]].each.*time;
        const double exposed_us = us - hide(overlap[group] * us, cover_of(work));
        RowCost& row = step.rows[work.row];
        row.communication_us.at(static_cast<std::size_t>(work.phase.pass)) += us;
        row.exposed_us += exposed_us;
        step.exposed_us[group] += exposed_us;
        if (on_every_stage(work)) stage_us += exposed_us;
      }
    };
    expose(false, [&](const Work& work) -> double& {
      return beside[layers_[work.row]].at(side_of(work));
    });
    Cover left{};
    for (const Cover& cover : beside) left = {left[0] + cover[0], left[1] + cover[1]};
    if (!operations_.empty() && operations_.back().group == Parallelism::pp) {
      const double each_way_us =
          static_cast<double>(operations_.back().calls) / 2 * operations_.back().each.*time;
      for (double& cover : left) {
        step.exposed_us[Parallelism::pp] +=
            each_way_us - hide(overlap[Parallelism::pp] * each_way_us, cover);
      }
    }
    // Parameters are gathered beside the first micro-batch, and gradients reduced beside the last.
    for (double& cover : left) cover /= layout_.micro_batches;
    expose(true, [&](const Work& work) -> double& {
      return left.at(work.phase.op == Operation::allgather ? 0 : 1);
    });
    // Filling the pipeline takes a turn for each further stage, and the last turn sends nothing.
    step.bubble_us = (stage_us * (layout_.pp - 1) +
                      step.exposed_us[Parallelism::pp] * std::max(layout_.pp - 2, 0)) /
                     layout_.micro_batches / layout_.chunks;
    step.total_us = std::reduce(step.exposed_us.values.begin(), step.exposed_us.values.end(),
                                step.compute_us + step.bubble_us);
    return step;
  }

  [[nodiscard]] const std::vector<OperationCost>& operations() const { return operations_; }

 private:
  const Workload& workload_;
  JobLayout layout_;
  std::vector<Work> work_;
  std::vector<std::size_t> kinds_;   // for each piece of work, its place among the operations
  std::vector<std::size_t> layers_;  // for each row, the first row of its layer
  std::vector<OperationCost> operations_;
  std::vector<std::size_t> lines_;  // where each operation is first used
};

Pricer likely(const Pricer& pricer, const NetworkFault& fault, double FaultTimes::*side) {
  return [&pricer, &fault, side](Parallelism group, Operation op, Shape shape, Bytes bytes,
                                 double scale) {
    Estimate estimate = pricer(group, op, shape, bytes, scale * fault.share);
    const FaultTimes bounds{pricer(group, op, shape, bytes, scale).time_us, estimate.time_us};
    const double us =
        likely_times(fault, bounds, op, shape, static_cast<double>(bytes), scale).*side;
    if (us == estimate.time_us) return estimate;
    estimate.low_us *= us / estimate.time_us;
    estimate.time_us = us;
    return estimate;
  };
}

void add_warnings(const Workload& workload, StepTime& step) {
  const JobLayout& layout = step.layout;
  step.warnings = misfits(workload, layout);
  for (const OperationCost& cost : step.operations) {
    for (const CostWarning& warning : cost.each.warnings) add_distinct(step.warnings, warning);
  }
  if (layout.pp > 1 && layout.pp_bytes == 0)
    step.warnings.emplace_back(step_warning::EmptyPipelineMessages{});
  if (layout.chunks > 1 && layout.micro_batches < layout.pp)
    step.warnings.emplace_back(step_warning::TooFewMicroBatchesToInterleave{});
}

}  // namespace

StepTime predict_step(const Workload& workload, const JobLayout& layout, const Pricer& pricer,
                      const StepOptions& options) {
  Step parts(workload, layout);
  const auto total_with = [&](const Pricer& prices, double network_scale) {
    parts.price(prices, network_scale);
    return parts.add_up(options.overlap).total_us;
  };
  const Pricer as_it_is =
      options.fault ? likely(pricer, *options.fault, &FaultTimes::faulty_us) : pricer;
  parts.price(as_it_is, options.network_scale);
  StepTime step = parts.add_up(options.overlap);
  step.low_us = parts.add_up(options.overlap, &Estimate::low_us).total_us;
  step.high_us = parts.add_up(options.overlap, &Estimate::high_us).total_us;
  step.no_overlap_us = parts.add_up({}).total_us;
  step.full_overlap_us = parts.add_up({{1, 1, 1, 1, 1}}).total_us;
  step.operations = parts.operations();
  std::ranges::stable_sort(step.operations, std::greater(), &OperationCost::total_us);
  add_warnings(workload, step);

  // Every rank waits for the slowest, so one slow host sets the pace of the whole network.
  step.fault = options.fault;
  if (options.fault) {
    step.healthy_us =
        total_with(likely(pricer, *options.fault, &FaultTimes::healthy_us), options.network_scale);
    step.most_fault_us = total_with(pricer, options.network_scale * options.fault->share) -
                         total_with(pricer, options.network_scale);
  }
  step.network_scale = options.network_scale;
  if (options.network_scale != 1) step.unscaled_us = total_with(as_it_is, 1);
  return step;
}

}  // namespace commgauge
