// A training job, how it is spread over its GPUs, and what a run of it showed.
#pragma once

#include "commgauge/workload.hpp"
#include "training/gpus.hpp"
#include "training/model.hpp"

namespace commgauge {

struct TrainingJob {
  ModelShape model;
  GpuType gpu;
  int nodes = 1;
  int gpus_per_node = 8;
  int seq = 0;
  int global_batch = 0;  // sequences

  [[nodiscard]] int gpus() const { return nodes * gpus_per_node; }
};

// `selective` does the attention's core again.
enum class Recompute : std::uint8_t { none, selective, full };
constexpr auto names_of(Recompute /*tag*/) { return std::array{"none", "selective", "full"}; }

// The GPUs are dp x cp x tp x pp. Expert groups are cut from the dp x cp that share gradients.
struct ParallelLayout {
  int dp = 1;
  int tp = 1;
  int pp = 1;
  int cp = 1;
  int ep = 1;
  int micro_batch = 1;
  int zero = 0;
  PipelineSchedule schedule = PipelineSchedule::one_f_one_b;
  int chunks = 1;
  Recompute recompute = Recompute::none;
  bool sequence_parallel = true;
  bool flash = true;
  int grad_bytes = 4;

  bool operator==(const ParallelLayout&) const = default;
};

enum class RunStatus : std::uint8_t { ok, oom };
constexpr auto names_of(RunStatus /*tag*/) { return std::array{"ok", "oom"}; }

struct TrainingRun {
  TrainingJob job;
  ParallelLayout layout;
  std::optional<double> step_s;
  std::optional<double> memory_GB;
  std::optional<RunStatus> status;
};

// Calls `visit(name, field, is_needed)` for each column of a table of runs.
template <class Run, class Visitor>
void for_each_run_column(Run& run, Visitor&& visit) {
  auto& model = run.job.model;
  auto& layout = run.layout;
  visit("model", model.name, false);
  visit("layers", model.layers, true);
  visit("hidden", model.hidden, true);
  visit("ffn", model.ffn, true);
  visit("heads", model.heads, true);
  visit("kv_heads", model.kv_heads, true);
  visit("vocab", model.vocab, true);
  visit("gated", model.gated, true);
  visit("tied", model.tied, true);
  visit("seq", run.job.seq, true);
  visit("gpu", run.job.gpu.name, true);
  visit("nodes", run.job.nodes, true);
  visit("gpus_per_node", run.job.gpus_per_node, true);
  visit("dp", layout.dp, true);
  visit("tp", layout.tp, true);
  visit("pp", layout.pp, true);
  visit("micro_batch", layout.micro_batch, true);
  visit("global_batch", run.job.global_batch, true);
  visit("zero", layout.zero, true);
  visit("schedule", layout.schedule, false);
  visit("chunks", layout.chunks, false);
  visit("recompute", layout.recompute, true);
  visit("sequence_parallel", layout.sequence_parallel, false);
  visit("flash", layout.flash, false);
  visit("grad_bytes", layout.grad_bytes, false);
  visit("step_s", run.step_s, false);
  visit("memory_GB", run.memory_GB, false);
  visit("status", run.status, false);
  visit("cp", layout.cp, false);
  visit("ep", layout.ep, false);
  visit("head_dim", model.head_dim, false);
  visit("value_dim", model.value_dim, false);
  visit("window", model.window, false);
  visit("q_rank", model.q_rank, false);
  visit("kv_rank", model.kv_rank, false);
  visit("rope_dim", model.rope_dim, false);
  visit("moe_layers", model.moe_layers, false);
  visit("experts", model.experts, false);
  visit("experts_per_token", model.experts_per_token, false);
  visit("expert_ffn", model.expert_ffn, false);
  visit("shared_ffn", model.shared_ffn, false);
}

// Why its sizes contradict each other or exceed our limits, or "".
std::string contradiction_in(const ModelShape& model);
std::string contradiction_in(const TrainingJob& job, const ParallelLayout& layout);

inline constexpr int most_job_gpus = 1 << 20;
inline constexpr int most_layers = 4096;

}  // namespace commgauge
