// Where a job's groups lie, and the order of its work.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "commgauge/error.hpp"
#include "commgauge/training.hpp"

namespace commgauge {
namespace {

// AICB's names for what runs once in a step, and not for each micro-batch.
bool is_named_as_once(std::string_view name) {
  constexpr std::array starts{"grad_",     "moe_grad_",     "embedding_grads",
                              "optimizer", "cross_entropy", "layernorm"};
  return name == "norm" ||
         std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

// For each row, how many times its forward pass is repeated during the backward pass.
std::vector<int> repeats_of(const Workload& workload) {
  std::vector<int> repeats(workload.rows.size());
  if (!workload.recomputes) return repeats;
  std::vector<std::size_t> saved = workload.checkpoints;
  std::ranges::sort(saved);
  for (const std::size_t initiator : workload.checkpoint_initiators) {
    const auto after = std::ranges::lower_bound(saved, initiator);
    if (after == saved.begin()) continue;
    for (std::size_t row = initiator; row > after[-1] && repeats.at(row - 1) == 0; --row) {
      repeats[row - 1] = 1;
    }
  }
  return repeats;
}

}  // namespace

JobLayout lay_out(const Workload& workload, const LayoutOptions& options) {
  const auto size = [&](std::optional<int> JobSizes::*member, const char* key, const char* flag,
                        std::optional<int> otherwise) {
    const std::optional<int> value = options.sizes.*member    ? options.sizes.*member
                                     : workload.sizes.*member ? workload.sizes.*member
                                                              : otherwise;
    if (value > 0) return value.value();
    throw InputError(fmt::format("{}: the workload's header has {} {}. Give the value with {} N",
                                 workload.name, value ? "0 for" : "no", key, flag));
  };
  JobLayout layout{.gpus = size(&JobSizes::gpus, "all_gpus", "--gpus", {}),
                   .gpus_per_server = options.gpus_per_server,
                   .tp = size(&JobSizes::tp, "model_parallel_NPU_group", "--tp", {}),
                   .ep = size(&JobSizes::ep, "ep", "--ep", 1),
                   .pp = size(&JobSizes::pp, "pp", "--pp", 1)};
  const std::optional<int> if_flat = layout.pp == 1 ? std::optional(1) : std::nullopt;
  layout.micro_batches = size(&JobSizes::ga, "ga", "--ga", if_flat);
  if (options.schedule == PipelineSchedule::interleaved) {
    layout.chunks = size(&JobSizes::vpp, "vpp", "--vpp", if_flat);
  }
  const std::optional<Bytes> pp_bytes =
      options.sizes.pp_bytes ? options.sizes.pp_bytes : workload.sizes.pp_bytes;
  if (!pp_bytes && layout.pp > 1 && !options.allows_unsized_pipeline) {
    throw InputError(
        fmt::format("{}: the workload's header has {} pipeline stages, but not the size of the "
                    "messages between them (pp_comm). Give it with --pp-bytes SIZE",
                    workload.name, layout.pp));
  }
  layout.pp_bytes = pp_bytes.value_or(0);

  const std::int64_t replica = std::int64_t{layout.tp} * layout.pp * layout.ep;
  if (layout.gpus % replica != 0) {
    throw InputError(
        fmt::format("{} GPUs cannot be split into groups of TP {} x PP {} x EP {}. Give --gpus a "
                    "multiple of {}",
                    layout.gpus, layout.tp, layout.pp, layout.ep, replica));
  }
  layout.gpus_per_server = std::min(layout.gpus_per_server, layout.gpus);
  if (layout.gpus_per_server < 1 || layout.gpus % layout.gpus_per_server != 0) {
    throw InputError(
        fmt::format("{} GPUs do not fill a whole number of nodes with {} GPUs each. Change --gpus "
                    "or --gpus-per-server",
                    layout.gpus, layout.gpus_per_server));
  }
  return layout;
}

std::vector<StepWarning> misfits(const Workload& workload, const JobLayout& layout) {
  std::vector<StepWarning> warnings;
  const JobSizes& header = workload.sizes;
  const auto differs = [](std::optional<int> written, int given) {
    return written > 0 && written != given;
  };
  if (differs(header.gpus, layout.gpus))
    warnings.emplace_back(step_warning::OtherGpuCount{header.gpus.value(), layout.gpus});
  const ByGroup<int> sizes = layout.sizes();
  for (const auto& [group, written] : {std::pair(Parallelism::tp, header.tp),
                                       {Parallelism::ep, header.ep},
                                       {Parallelism::pp, header.pp}}) {
    if (differs(written, sizes[group]))
      warnings.emplace_back(step_warning::OtherGroupSize{group, written.value(), sizes[group]});
  }
  if (differs(header.ga, layout.micro_batches))
    warnings.emplace_back(step_warning::OtherMicroBatches{header.ga.value(), layout.micro_batches});
  ByGroup<std::size_t> alone;
  for (const WorkloadRow& row : workload.rows) {
    for (const Phase& phase : row.phases) {
      alone[phase.group] += phase.op && phase.bytes > 0 && sizes[phase.group] == 1 ? 1U : 0U;
    }
  }
  for (const Parallelism group : parallelisms) {
    if (alone[group] > 0) warnings.emplace_back(step_warning::GroupOfOneRank{group, alone[group]});
  }
  return warnings;
}

Shape shape_of(const JobLayout& layout, Parallelism group) {
  const int size = layout.sizes()[group];
  const int stride = layout.strides()[group];
  const int server = layout.gpus_per_server;
  Shape shape{1, size};
  // Unless the sizes divide, some groups straddle a border. The pattern repeats within these.
  const int blocks = std::min(layout.gpus / (size * stride), server);
  for (int block = 0; block < blocks; ++block) {
    for (int member = 0; member < std::min(stride, server); ++member) {
      const int first = (block * size * stride + member) % server;
      shape.nodes =
          std::max(shape.nodes, std::min((first + (size - 1) * stride) / server + 1, size));
    }
  }
  if (shape.nodes > 1) shape.sharing = std::min(stride, server);
  return shape;
}

std::vector<Work> work_of(const Workload& workload) {
  const std::vector<WorkloadRow>& rows = workload.rows;
  std::unordered_map<std::string_view, std::size_t> uses;
  for (const WorkloadRow& row : rows) ++uses[row.name];
  const auto is_once = [&](const WorkloadRow& row) {
    return is_named_as_once(row.name) && uses[row.name] == 1;
  };
  const bool has_layers = std::ranges::any_of(
      rows, [&](const WorkloadRow& row) { return row.name != "embedding_layer" && !is_once(row); });

  std::vector<Work> work;
  const auto add = [&](std::size_t row, const Phase& phase, Slot slot) {
    if (is_once(rows[row])) slot = Slot::outside;
    work.push_back({phase, row, slot,
                    slot != Slot::outside && has_layers && rows[row].name == "embedding_layer"});
  };
  for (std::size_t row = 0; row < rows.size(); ++row) add(row, rows[row].phases[0], Slot::forward);
  const std::vector<int> repeats = repeats_of(workload);
  for (std::size_t row = rows.size(); row-- > 0;) {
    if (repeats[row] > 0) add(row, rows[row].phases[0], Slot::backward);
    add(row, rows[row].phases[1], Slot::backward);
    // Weight gradients are exchanged when the last micro-batch has added to them.
    Phase exchange = rows[row].phases[2];
    add(row, {exchange.pass, std::exchange(exchange.compute_ns, 0)}, Slot::backward);
    if (exchange.op) add(row, exchange, Slot::outside);
  }
  return work;
}

}  // namespace commgauge
