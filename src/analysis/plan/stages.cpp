#include "analysis/plan/stages.hpp"

#include <algorithm>
#include <cmath>

namespace commgauge {
namespace {

// Of its data sheet's, for a kernel that only reads and writes.
constexpr double memory_share = 0.8;

// The bytes that go through memory for each element, forward and then backward, at 16 bits.
constexpr std::array<double, 2> residual_bytes{20, 24};  // two norms and two additions
constexpr std::array<double, 2> rotary_bytes{8, 8};
constexpr std::array<double, 2> gated_bytes{6, 10};
constexpr std::array<double, 2> plain_bytes{4, 6};
constexpr std::array<double, 2> routing_bytes{8, 8};  // to the experts and back
constexpr std::array<double, 2> score_bytes{13, 19};  // without FlashAttention
constexpr double loss_bytes = 32;                     // through 32 bits

class Costs {
 public:
  Costs(const TrainingJob& job, const ParallelLayout& layout, const Tuning& tuning)
      : job_(job),
        model_(job.model),
        layout_(layout),
        tuning_(tuning),
        tp_(layout.tp),
        tokens_(static_cast<double>(layout.micro_batch) * job.seq / layout.cp),
        own_tokens_(layout.sequence_parallel ? tokens_ / tp_ : tokens_),
        forwards_(layout.recompute == Recompute::full ? 2 : 1) {}

  [[nodiscard]] LayerWork layer() const {
    LayerWork work{tokens_};
    for (const Weights& weights : weights_of(model_)) add_weights(weights, work);
    work.matmul_us *= forwards_ + 2;
    add_attention(work);
    const double sparse = static_cast<double>(model_.moe_layers) / model_.layers;
    const double routed = sparse * model_.experts_per_token;
    const double width =
        ((1 - sparse) * model_.ffn + sparse * model_.shared_ffn + routed * model_.expert_ffn) / tp_;
    const double heads = (model_.heads * (model_.key_size() + model_.value_size() + 0.0)) / tp_;
    const double keys =
        std::max(model_.kv_heads / tp_, 1.0) * (model_.key_size() + model_.value_size());
    const double states = own_tokens_ * model_.hidden;
    const double moved = passes(residual_bytes) * states +
                         passes(rotary_bytes) * tokens_ * (heads + keys) / 2 +
                         passes(model_.gated ? gated_bytes : plain_bytes) * tokens_ * width +
                         passes(routing_bytes) * routed * tokens_ * model_.hidden;
    work.elementwise_us += memory_us(moved + added_gradient_bytes(work)) * tuning_.elementwise;
    // Without TP there are no collectives to issue. Experts add routing and two exchanges.
    work.host_us =
        tuning_.host_us * (layout_.tp > 1 ? 1 : 0.6) * (forwards_ + 2) / 3 * (1 + sparse / 2);

    const double inner =
        2 * (4 * states + tokens_ * (heads + keys + (model_.gated ? 4 : 2) * width) +
             2 * routed * states) +
        (is_wide() ? tuning_.wide_state_bytes * states : 0);
    const double scores = layout_.flash ? 0 : 5 * scores_of_layer();
    const bool is_full = layout_.recompute == Recompute::full;
    const double unsharded = layout_.sequence_parallel
                                 ? tuning_.unsharded * 2 * (tokens_ - own_tokens_) * model_.hidden
                                 : 0;
    work.kept_bytes = is_full ? 2 * states
                              : inner * tuning_.activations + unsharded +
                                    (layout_.recompute == Recompute::none ? scores : 0);
    // The gradients of its widest tensors come on top.
    work.working_bytes = (is_full ? 1.5 : 0.5) * inner * tuning_.activations +
                         (layout_.recompute == Recompute::none ? 0 : scores);
    return work;
  }

  [[nodiscard]] LayerWork head() const {
    LayerWork work{tokens_};
    add_weights({static_cast<double>(model_.hidden), static_cast<double>(model_.vocab)}, work);
    work.matmul_us *= 3;
    const double logits = tokens_ * model_.vocab / tp_;
    work.elementwise_us = memory_us(loss_bytes * logits) * tuning_.logits +
                          memory_us(added_gradient_bytes(work)) * tuning_.elementwise;
    work.host_us = tuning_.host_us * (layout_.tp > 1 ? 1 : 0.6) / 2;
    work.working_bytes = (is_wide() ? tuning_.wide_logit_bytes : tuning_.logit_bytes) * logits;
    return work;
  }

 private:
  // A job that sums its gradients at 32 bits takes its norms and its loss at 32 bits too.
  [[nodiscard]] bool is_wide() const { return layout_.grad_bytes > 2; }
  [[nodiscard]] double memory_us(double bytes) const {
    return bytes / (job_.gpu.memory_GBps * memory_share * 1e3);
  }
  [[nodiscard]] double tensor_us(double flops, double share) const {
    return flops / (job_.gpu.tflops * share * 1e6);
  }
  [[nodiscard]] double passes(const std::array<double, 2>& bytes) const {
    return forwards_ * bytes[0] + bytes[1];
  }
  [[nodiscard]] double scores_of_layer() const { return tokens_ * job_.seq * model_.heads / tp_; }

  // Each micro-batch reads the sum so far and its own, and writes the new sum.
  [[nodiscard]] double added_gradient_bytes(const LayerWork& work) const {
    return (work.dense_parameters + work.expert_parameters) * (2 + 2 * layout_.grad_bytes);
  }

  // One pass. A thin matrix waits for its operands, which the second term stands for.
  void add_weights(const Weights& weights, LayerWork& work) const {
    using Split = Weights::Split;
    const double inputs = weights.inputs / (weights.split == Split::inputs ? tp_ : 1);
    const double outputs = weights.outputs / (weights.split == Split::outputs ? tp_ : 1);
    const double copies = weights.is_routed ? static_cast<double>(model_.experts) / layout_.ep : 1;
    const double rows = weights.split == Split::none
                            ? own_tokens_
                            : tokens_ * (weights.is_routed ? model_.experts_per_token : 1);
    (weights.is_routed ? work.expert_parameters : work.dense_parameters) +=
        weights.share * copies * inputs * outputs;
    work.matmul_us += weights.share * tuning_.matmul *
                      (tensor_us(2 * rows * inputs * outputs, job_.gpu.matmul_share) +
                       memory_us(rows * (inputs + outputs) + copies * inputs * outputs));
  }

  void add_attention(LayerWork& work) const {
    const double forwards = layout_.recompute == Recompute::none ? 1 : 2;
    const double flops_per_key =
        2 * tokens_ * model_.heads / tp_ * (model_.key_size() + model_.value_size());
    if (layout_.flash) {
      // Its backward pass works the scores out again.
      work.attention_us =
          tensor_us(flops_per_key * attended_keys(model_, job_.seq) * (forwards + 2.5),
                    job_.gpu.attention_share) *
          tuning_.attention;
      return;
    }
    work.attention_us =
        tensor_us(flops_per_key * job_.seq * (forwards + 2), job_.gpu.matmul_share) *
            tuning_.matmul +
        memory_us(scores_of_layer() * (forwards * score_bytes[0] + score_bytes[1]));
  }

  const TrainingJob& job_;
  const ModelShape& model_;
  const ParallelLayout& layout_;
  const Tuning& tuning_;
  double tp_;
  double tokens_;
  double own_tokens_;  // between the layers' matrices
  double forwards_;
};

}  // namespace

int StageSplit::of(int stage) const {
  if (stage == stages - 1) return last;
  // The first stage holds the most micro-batches, so the later ones take what is left over.
  return others / (stages - 1) + (stages - 1 - stage <= others % (stages - 1) ? 1 : 0);
}

Stages stages_of(const TrainingJob& job, const ParallelLayout& layout, const Tuning& tuning) {
  const Costs costs(job, layout, tuning);
  Stages stages{costs.layer(), costs.head()};
  stages.gradient_bytes = layout.grad_bytes + (layout.grad_bytes > 2 ? tuning.buffer_bytes : 0);
  stages.micro_batches = (job.global_batch - 1) / (layout.dp * layout.micro_batch) + 1;
  // The last stage gives up layers to make room for the output layer, as long as that helps.
  const int layers = job.model.layers;
  const double head = stages.head.gpu_us() / stages.layer.gpu_us();
  const auto with_last = [&](int last) { return StageSplit{layout.pp, layers - last, last}; };
  const auto slowest = [&](int last) {
    return std::max<double>(with_last(last).most(), last + head);
  };
  int last = layers / layout.pp;
  for (int fewer = last - 1;
       fewer >= 0 && fewer + head + 1 >= last && layout.pp > 1 && layout.chunks == 1; --fewer) {
    if (slowest(fewer) < 0.98 * slowest(last)) last = fewer;
  }
  stages.split = with_last(last);
  return stages;
}

StageParameters parameters_in(const TrainingJob& job, const Stages& stages, int stage) {
  const int last = stages.split.stages - 1;
  const double tables = last == 0 ? (job.model.tied ? 1 : 2) : stage == 0 || stage == last ? 1 : 0;
  const double layers = stages.split.of(stage);
  return {layers * stages.layer.dense_parameters + tables * stages.head.dense_parameters,
          layers * stages.layer.expert_parameters};
}

}  // namespace commgauge
