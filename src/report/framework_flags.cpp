#include "report/framework_flags.hpp"

#include <fmt/format.h>

#include "words/prediction/plan.hpp"

namespace commgauge {
namespace {

// Such as 'Et*3|t*4|t*2L'.
std::string megatron_stages(const StageSplit& split) {
  std::string text = "'E";
  for (int stage = 0; stage < split.stages; ++stage) {
    if (stage > 0) text += '|';
    if (split.of(stage) > 0) text += fmt::format("t*{}", split.of(stage));
  }
  return text + ",L'";
}

std::string for_megatron(const TrainingJob& job, const LayoutEstimate& estimate) {
  const ParallelLayout& layout = estimate.layout;
  std::string flags = fmt::format(
      "--tensor-model-parallel-size {} --pipeline-model-parallel-size {} --micro-batch-size {} "
      "--global-batch-size {} --seq-length {} {}",
      layout.tp, layout.pp, layout.micro_batch, job.global_batch, job.seq,
      job.gpu.has_bf16 ? "--bf16" : "--fp16");
  if (!layout.flash) flags += " --attention-backend unfused";
  if (layout.cp > 1) flags += fmt::format(" --context-parallel-size {}", layout.cp);
  if (layout.ep > 1) flags += fmt::format(" --expert-model-parallel-size {}", layout.ep);
  if (layout.tp > 1 && layout.sequence_parallel) flags += " --sequence-parallel";
  if (layout.chunks > 1) {
    flags += fmt::format(" --num-layers-per-virtual-pipeline-stage {}",
                         (job.model.layers - 1) / (layout.pp * layout.chunks) + 1);
    if (job.model.layers % (layout.pp * layout.chunks) != 0)
      flags += " --account-for-embedding-in-pipeline-split --account-for-loss-in-pipeline-split";
  } else if (estimate.split.last * layout.pp != job.model.layers) {
    flags += " --pipeline-model-parallel-layout " + megatron_stages(estimate.split);
  }
  if (layout.zero > 0) flags += " --use-distributed-optimizer";
  if (layout.zero > 1)
    flags += fmt::format(
        " --use-megatron-fsdp --ckpt-format fsdp_dtensor --data-parallel-sharding-strategy "
        "optim_grads{}",
        layout.zero == 3 ? "_params" : "");
  if (layout.dp * layout.cp > 1)
    flags += layout.zero > 0 ? " --overlap-grad-reduce --overlap-param-gather"
                             : " --overlap-grad-reduce";
  if (layout.grad_bytes == 2 && job.gpu.has_bf16) flags += " --grad-reduce-in-bf16";
  if (layout.recompute == Recompute::selective) flags += " --recompute-granularity selective";
  if (layout.recompute == Recompute::full)
    flags += " --recompute-granularity full --recompute-method uniform --recompute-num-layers 1";
  return flags;
}

std::string for_nanotron(const TrainingJob& job, const LayoutEstimate& estimate) {
  const ParallelLayout& layout = estimate.layout;
  return fmt::format(
      "parallelism: {{dp: {}, tp: {}, pp: {}, context_parallel_size: {}, pp_engine: 1f1b, tp_mode: "
      "{}, recompute_layer: {}}}\n"
      "tokens: {{sequence_length: {}, micro_batch_size: {}, batch_accumulation_per_replica: {}}}\n"
      "optimizer: {{zero_stage: {}, accumulate_grad_in_fp32: {}}}",
      layout.dp, layout.tp, layout.pp, layout.cp,
      layout.sequence_parallel ? "REDUCE_SCATTER" : "ALL_REDUCE",
      layout.recompute == Recompute::full, job.seq, layout.micro_batch,
      estimate.time.layout.micro_batches, layout.zero, layout.grad_bytes == 4);
}

std::string for_torchtitan(const TrainingJob& job, const LayoutEstimate& estimate) {
  const ParallelLayout& layout = estimate.layout;
  const bool shards = layout.zero > 1;
  std::string flags;
  const auto add = [&](std::string_view name, const auto& value) {
    flags += fmt::format("--parallelism.{} {} ", name, value);
  };
  add("data_parallel_replicate_degree", shards ? 1 : layout.dp);
  add("data_parallel_shard_degree", shards ? layout.dp : 1);
  add("tensor_parallel_degree", layout.tp);
  add("pipeline_parallel_degree", layout.pp);
  if (layout.cp > 1) add("context_parallel_degree", layout.cp);
  if (layout.ep > 1) add("expert_parallel_degree", layout.ep);
  if (layout.ep > 1) add("expert_tensor_parallel_degree", layout.tp);
  if (shards) add("fsdp_reshard_after_forward", layout.zero == 3 ? "always" : "never");
  if (layout.pp > 1)
    add("pipeline_parallel_schedule", layout.chunks > 1 ? "Interleaved1F1B" : "1F1B");
  if (layout.pp > 1) add("pipeline_parallel_microbatch_size", layout.micro_batch);

  return flags + fmt::format(
                     "--training.local_batch_size {} --training.global_batch_size {} "
                     "--training.seq_len {} --activation_checkpoint.mode {}",
                     layout.pp > 1 ? job.global_batch / layout.dp : layout.micro_batch,
                     job.global_batch, job.seq, name_of(layout.recompute));
}

}  // namespace

std::pair<std::string, std::string> framework_flags(Framework framework, const TrainingJob& job,
                                                    const LayoutEstimate& estimate) {
  constexpr std::array titles{"Megatron-LM", "Nanotron (in its YAML file)", "torchtitan 0.2"};
  constexpr std::array writers{for_megatron, for_nanotron, for_torchtitan};
  const auto index = static_cast<std::size_t>(framework);
  const std::optional<LayoutFeature> lack = lack_of(framework, job.model, estimate.layout);
  if (!lack) return {titles.at(index), writers.at(index)(job, estimate)};
  return {titles.at(index), fmt::format("This framework does not support {}. Give --framework {} "
                                        "to find a layout that it can run.",
                                        describe(*lack), name_of(framework))};
}

}  // namespace commgauge
