#include "analysis/plan/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/cost/distinct.hpp"
#include "analysis/step/fault_price.hpp"

namespace commgauge {
namespace {

// What Adam reads and writes for each parameter in one fused pass, and the clipping before it.
constexpr double update_bytes = 36;
// Megatron's buckets, in parameters.
constexpr double least_bucket = 40e6;
constexpr double bucket_per_rank = 1e6;

// How far each part may be off, as a logarithm, four times in five.
constexpr double compute_uncertainty = 0.15;
constexpr double attention_uncertainty = 0.5;
constexpr double host_uncertainty = 0.3;
constexpr double traffic_uncertainty = 0.4;
constexpr double least_uncertainty = 0.05;

// The GPU works while the host issues the next kernels, so the slower sets the pace. Where they
// are close, each waits for the other now and then.
double paced(double gpu_us, double host_us) {
  const double slower = std::max(gpu_us, host_us);
  return slower * std::pow(1 + std::pow(std::min(gpu_us, host_us) / slower, 6), 1.0 / 6);
}

// One micro-batch in one layer, or in the output layer.
struct Turn {
  double compute_us = 0;
  double attention_us = 0;  // of that
  double context_us = 0;
  double tp_us = 0;
  double ep_us = 0;
  double host_us = 0;  // beyond all of them

  [[nodiscard]] double total() const { return compute_us + context_us + tp_us + ep_us + host_us; }
};

class StepEstimate {
 public:
  // The fault counts as `side` says.
  StepEstimate(const TrainingJob& job, const ParallelLayout& layout, const Stages& stages,
               Prices& prices, const Conditions& conditions, double FaultTimes::*side,
               bool lists_operations)
      : job_(job),
        layout_(layout),
        stages_(stages),
        prices_(prices),
        conditions_(conditions),
        tuning_(conditions.tuning),
        side_(side),
        lists_operations_(lists_operations) {
    step_.layout = {
        .gpus = job.gpus(),
        .gpus_per_server = job.gpus_per_node,
        .tp = layout.tp,
        .ep = layout.ep,
        .pp = layout.pp,
        .chunks = layout.chunks,
        .micro_batches = stages.micro_batches,
        .pp_bytes =
            layout.pp == 1 ? 0 : static_cast<Bytes>(std::min(states_bytes() / layout.tp, 1e18)),
        .cp = layout.cp};
  }

  StepTime run() {
    // The slowest stage sets the pace, and the others add to the first and the last micro-batch.
    const StageSplit& split = stages_.split;
    const Turn layer = turn_of(stages_.layer, false, 0);
    const Turn head = turn_of(stages_.head, true, 0);
    const bool is_last = split.last * layer.total() + head.total() >= split.most() * layer.total();
    const double layers = is_last ? split.last : split.most();
    const double heads = is_last ? 1 : 0;
    const double turns = stages_.micro_batches;
    if (lists_operations_) {
      turn_of(stages_.layer, false, turns * layers);
      turn_of(stages_.head, true, turns * heads);
    }
    const auto in_all = [&](double Turn::*part) {
      return turns * (layers * layer.*part + heads * head.*part);
    };
    step_.compute_us = in_all(&Turn::compute_us);
    step_.host_us = in_all(&Turn::host_us);
    step_.context_us = in_all(&Turn::context_us);
    step_.exposed_us[Parallelism::tp] = in_all(&Turn::tp_us);
    step_.exposed_us[Parallelism::ep] = in_all(&Turn::ep_us);
    const double others_us =
        (job_.model.layers - layers) * layer.total() + (1 - heads) * head.total();
    add_pipeline(others_us);
    add_update();
    add_up(in_all(&Turn::attention_us));
    return std::move(step_);
  }

 private:
  [[nodiscard]] double states_bytes() const { return 2 * stages_.layer.tokens * job_.model.hidden; }

  const Shape& shape(Parallelism group) {
    if (!shapes_[group]) shapes_[group] = shape_of(step_.layout, group);
    return shapes_[group].value();
  }

  double price(Operation op, const Shape& on, double bytes, const Estimate** estimate = nullptr) {
    const auto at = [&](double share) -> const Estimate& {
      return prices_.of(job_.gpu, job_.gpus_per_node, op, on, bytes,
                        conditions_.network_scale * share);
    };
    const std::optional<NetworkFault>& fault = conditions_.fault;
    const Estimate& each = at(fault ? fault->share : 1);
    const double us = fault ? likely_times(*fault, {at(1).time_us, each.time_us}, op, on, bytes,
                                           conditions_.network_scale).*
                                  side_
                            : each.time_us;
    if (estimate != nullptr) *estimate = &each;
    if (lists_operations_) {
      for (const CostWarning& warning : each.warnings) add_distinct(step_.warnings, warning);
    }
    return us * (on.nodes > 1 ? tuning_.across : tuning_.inside);
  }

  // The time of `calls` of them. They are listed `repeats` times.
  double collectives(Parallelism group, Operation op, double bytes, double calls,
                     double repeats = 1) {
    if (step_.layout.sizes()[group] == 1 || calls == 0 || bytes == 0) return 0;
    const Estimate* each = nullptr;
    const double us = price(op, shape(group), bytes, &each);
    if (!lists_operations_ || std::lround(calls * repeats) == 0) return calls * us;
    const auto size = static_cast<Bytes>(std::min(bytes, 1e18));
    auto& all = step_.operations;
    auto same = std::ranges::find_if(all, [&](const OperationCost& cost) {
      return cost.group == group && cost.op == op && cost.bytes == size;
    });
    if (same == all.end()) same = all.insert(same, {group, op, size, 0, *each});
    same->calls += static_cast<std::size_t>(std::llround(calls * repeats));
    same->each.time_us = us;
    return calls * us;
  }

  double exposed(Parallelism group, double us, double cover_us, double usual_overlap = 0) const {
    return us - std::min(conditions_.overlap[group].value_or(usual_overlap) * us, cover_us);
  }

  Turn turn_of(const LayerWork& work, bool is_head, double repeats) {
    const double passes = layout_.recompute == Recompute::full && !is_head ? 3 : 2;
    // Attention and the FFN each gather their input and reduce their output, in every pass.
    const double blocks = is_head ? 1 : 2;
    const double tp_us = layout_.sequence_parallel
                             ? collectives(Parallelism::tp, Operation::allgather, states_bytes(),
                                           blocks * passes, repeats) +
                                   collectives(Parallelism::tp, Operation::reduce_scatter,
                                               states_bytes(), blocks * passes, repeats)
                             : collectives(Parallelism::tp, Operation::allreduce, states_bytes(),
                                           blocks * passes, repeats);
    Turn turn{.compute_us = work.gpu_us(),
              .attention_us = work.attention_us,
              .tp_us = exposed(Parallelism::tp, tp_us, work.gpu_us())};
    if (!is_head) {
      const ModelShape& model = job_.model;
      const double routed_bytes =
          states_bytes() * model.experts_per_token / (layout_.sequence_parallel ? layout_.tp : 1);
      const double ep_us = collectives(Parallelism::ep, Operation::alltoall, routed_bytes,
                                       2 * passes * model.moe_layers / model.layers, repeats);
      turn.ep_us = exposed(Parallelism::ep, ep_us, work.gpu_us() - (tp_us - turn.tp_us));
      turn.context_us = ring_us(work);
    }
    turn.host_us = paced(turn.total(), work.host_us) - turn.total();
    return turn;
  }

  // Keys and values go round the ring beside the attention, and their gradients follow them.
  double ring_us(const LayerWork& work) {
    if (layout_.cp == 1) return 0;
    JobLayout ring = step_.layout;
    ring.ep = layout_.cp;
    const ModelShape& model = job_.model;
    const double bytes = 2 * work.tokens * std::max(model.kv_heads / layout_.tp, 1) *
                         (model.key_size() + model.value_size());
    const double passes = layout_.recompute == Recompute::none ? 3 : 4;
    const double us = price(Operation::sendrecv, shape_of(ring, Parallelism::ep), bytes) * passes *
                      (layout_.cp - 1);
    // Each block is a kernel of its own, whose result has to be merged with the others'.
    const double merging_us = 0.1 * work.attention_us * (1 - 1.0 / layout_.cp);
    return paced(us, work.attention_us) - work.attention_us + merging_us;
  }

  void add_pipeline(double other_stages_us) {
    const double turns = 1.0 * stages_.micro_batches * layout_.chunks;
    const double us = collectives(Parallelism::pp, Operation::sendrecv,
                                  static_cast<double>(step_.layout.pp_bytes), 2 * turns);
    step_.exposed_us[Parallelism::pp] = exposed(Parallelism::pp, us, step_.compute_us);
    step_.bubble_us = other_stages_us / layout_.chunks +
                      step_.exposed_us[Parallelism::pp] / turns * std::max(layout_.pp - 2, 0);
  }

  // Of the gradients, and of the weights.
  std::pair<double, double> exchanges_us(Parallelism group, double parameters, double per_layer) {
    if (parameters == 0) return {};
    const double ranks = step_.layout.sizes()[group];
    const double bucket =
        layout_.zero >= 2 ? per_layer : std::max(least_bucket, bucket_per_rank * ranks);
    const double buckets = std::max(std::round(parameters / bucket), 1.0);
    const double each = parameters / buckets;
    if (layout_.zero == 0)
      return {collectives(group, Operation::allreduce, each * layout_.grad_bytes, buckets), 0};
    const double turns = stages_.micro_batches;
    return {collectives(group, Operation::reduce_scatter, each * layout_.grad_bytes,
                        buckets * (layout_.zero >= 2 ? turns : 1)),
            collectives(group, Operation::allgather, each * 2,
                        buckets * (layout_.zero == 3 ? 2 * turns : 1))};
  }

  // The stage with the most parameters ends the step.
  void add_update() {
    const StageParameters own = std::ranges::max(
        {parameters_in(job_, stages_, 0), parameters_in(job_, stages_, std::max(layout_.pp - 2, 0)),
         parameters_in(job_, stages_, layout_.pp - 1)},
        {}, [](const StageParameters& one) { return one.dense + one.expert; });
    const bool is_sharded = layout_.zero >= 2;
    double cover_us = step_.compute_us / (is_sharded ? 1 : stages_.micro_batches);
    for (const auto& [group, parameters, per_layer] :
         {std::tuple(Parallelism::dp, own.dense, stages_.layer.dense_parameters),
          std::tuple(Parallelism::dp_ep, own.expert, stages_.layer.expert_parameters)}) {
      const auto [gradients_us, weights_us] = exchanges_us(group, parameters, per_layer);
      // ZeRO 1 gathers its weights after the update, when the backward pass is over.
      for (const auto& [us, usual] :
           {std::pair(gradients_us,
                      is_sharded ? tuning_.sharded_overlap : tuning_.gradient_overlap),
            std::pair(weights_us, is_sharded ? tuning_.sharded_overlap : 0)}) {
        const double shown_us = exposed(Parallelism::dp, us, cover_us, usual);
        step_.exposed_us[group] += shown_us;
        cover_us -= us - shown_us;
      }
    }
    const double updated = layout_.zero == 0
                               ? own.dense + own.expert
                               : (own.dense + own.expert * layout_.ep) / layout_.dp / layout_.cp;
    // The gradients are cleared and the weights are written on every GPU that holds them.
    const double held = layout_.zero == 3 ? updated : own.dense + own.expert;
    step_.optimizer_us = (updated * update_bytes + held * (2 + layout_.grad_bytes)) /
                         (job_.gpu.memory_GBps * 1e3) * tuning_.optimizer;
  }

  void add_up(double attention_us) {
    double traffic_us = step_.context_us;
    for (const double us : step_.exposed_us.values) traffic_us += us;
    const double busy_us = step_.compute_us + step_.optimizer_us + step_.host_us + traffic_us;
    step_.total_us = busy_us + step_.bubble_us;
    const double parts =
        std::hypot(std::hypot(compute_uncertainty * (step_.compute_us + step_.optimizer_us),
                              attention_uncertainty * attention_us),
                   host_uncertainty * step_.host_us, traffic_uncertainty * traffic_us);
    const double uncertainty = std::hypot(parts / busy_us * tuning_.uncertainty, least_uncertainty);
    step_.low_us = step_.total_us / std::exp(uncertainty);
    step_.high_us = step_.total_us * std::exp(uncertainty);
  }

  const TrainingJob& job_;
  const ParallelLayout& layout_;
  const Stages& stages_;
  Prices& prices_;
  const Conditions& conditions_;
  const Tuning& tuning_;
  double FaultTimes::*side_;
  bool lists_operations_;
  ByGroup<std::optional<Shape>> shapes_;
  StepTime step_;
};

}  // namespace

double Estimator::step_us(const TrainingJob& job, const ParallelLayout& layout,
                          const Stages& stages) const {
  return StepEstimate(job, layout, stages, prices_, conditions_, &FaultTimes::faulty_us, false)
      .run()
      .total_us;
}

LayoutEstimate Estimator::estimate(const TrainingJob& job, const ParallelLayout& layout) const {
  const auto& [tuning, overlap, scale, fault] = conditions_;
  const Stages stages = stages_of(job, layout, tuning);
  StepTime time =
      StepEstimate(job, layout, stages, prices_, conditions_, &FaultTimes::faulty_us, true).run();
  std::ranges::stable_sort(time.operations, std::greater(), &OperationCost::total_us);
  const auto total_with = [&](const Conditions& other,
                              double FaultTimes::*side = &FaultTimes::faulty_us) {
    return StepEstimate(job, layout, stages, prices_, other, side, false).run().total_us;
  };
  time.no_overlap_us = total_with({tuning, {{0, 0, 0, 0, 0}}, scale, fault});
  time.full_overlap_us = total_with({tuning, {{1, 1, 1, 1, 1}}, scale, fault});
  time.fault = fault;
  if (fault) {
    time.healthy_us = total_with(conditions_, &FaultTimes::healthy_us);
    time.most_fault_us =
        total_with({tuning, overlap, scale * fault->share}) - total_with({tuning, overlap, scale});
  }
  time.network_scale = scale;
  if (scale != 1) time.unscaled_us = total_with({tuning, overlap, 1, fault});
  return {layout, std::move(time), memory_of(job, layout, stages), stages.split};
}

double tokens_per_s(const TrainingJob& job, const StepTime& time) {
  return static_cast<double>(job.global_batch) * job.seq / time.total_us * 1e6;
}

double mfu_of(const TrainingJob& job, const StepTime& time) {
  return tokens_per_s(job, time) * flops_per_token(job.model, job.seq) /
         (job.gpu.tflops * 1e12 * job.gpus());
}

}  // namespace commgauge
