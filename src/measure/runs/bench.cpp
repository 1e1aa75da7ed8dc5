#include "measure/runs/bench.hpp"
#include "measure/job/nccl_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "commgauge/error.hpp"
#include "measure/engine/paths/paths.hpp"
#include "measure/runs/memory_limits.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Enough for 64 messages of 4 MiB; a larger message fills any link with fewer.
constexpr Bytes default_window_bytes = 256 * mebibyte;

Groups groups_of(Operation op, const BenchRequest& request, const Roster& roster) {
  if (!request.groups) return groups_for(op, roster);
  const auto [size, stride] = *request.groups;
  if (roster.ranks() % (std::int64_t{size} * stride) != 0) {
    throw InputError(fmt::format("--groups {}:{} needs a multiple of {} ranks, and there are {}",
                                 size, stride, std::int64_t{size} * stride, roster.ranks()));
  }
  return strided_groups(roster.ranks(), size, stride);
}

std::vector<int> roots_of(const Task& task, const BenchRequest& request) {
  if (!has(task.op, trait::rooted)) return {0};
  if (request.root >= task.ranks) {
    throw InputError(
        fmt::format("--root {} is not a rank; give 0 to {}", *request.root, task.ranks - 1));
  }
  std::vector<int> roots(request.root ? 1 : static_cast<std::size_t>(task.ranks));
  std::iota(roots.begin(), roots.end(), request.root.value_or(0));
  return roots;
}

// Every combination of type, operator and root that matters to the operation.
std::vector<Task> variants_of(Task task, const BenchRequest& request) {
  const bool sized = !has(task.op, trait::sizeless);
  const bool has_counts = task.op == Operation::alltoallv;
  task.in_place =
      request.in_place && sized && family_of(task.op) == Family::collective && !has_counts;
  if (has_counts && request.counts) task.counts = &*request.counts;
  if (request.overlaps) {
    task.async = is_host_library(task.path.backend);
    task.timing = Timing::single;
  }
  const std::vector<DataType> types =
      request.types.empty() || !sized ? std::vector{task.type} : request.types;
  const std::vector<Reduction> reductions =
      has(task.op, trait::reduces) ? request.reductions : std::vector{Reduction::sum};
  std::vector<Task> tasks;
  for (const DataType type : types) {
    for (const Reduction reduction : reductions) {
      for (const int root : roots_of(task, request)) {
        task.type = type;
        task.reduction = reduction;
        task.root = root;
        tasks.push_back(task);
      }
    }
  }
  return tasks;
}

class Planner {
 public:
  Planner(RankContext& context, const BenchRequest& request, Path path)
      : context_(context),
        request_(request),
        path_(path),
        window_bytes_(window_allowance(context, path)) {
    if (!request.method.window) window_bytes_ = std::min(window_bytes_, default_window_bytes);
  }

  BenchPlan plan() {
    for (const Operation op : request_.ops) {
      const Groups groups = groups_of(op, request_, context_.roster);
      const bool copy = family_of(op) == Family::copy;
      Task task =
          request_.method.task(op, copy ? Path{BackendKind::cuda, MemoryKind::cuda} : path_);
      task.ranks = static_cast<int>(groups.front().size());
      for (const Task& variant : variants_of(task, request_)) add(variant, groups);
    }
    if (plan_.entries.empty()) {
      throw InputError(fmt::format("nothing can be measured: {}", first_reason_));
    }
    std::size_t rows = 0;
    for (const BenchPlan::Entry& entry : plan_.entries) rows += entry.sweep.sizes.size();
    plan_.budget_s = request_.budget_s.value_or(
        request_.method.effort.iterations ? std::numeric_limits<double>::infinity()
                                          : std::max(5.0, 0.3 * static_cast<double>(rows)));
    return std::move(plan_);
  }

 private:
  void skip(const Task& task, const Groups& groups, const std::string& reason, bool recorded) {
    if (first_reason_.empty()) first_reason_ = reason;
    if (!recorded) return;
    Record record = placed(record_of(task), groups, context_.roster);
    record.status = Status::skipped;
    record.reason = reason;
    plan_.skipped.push_back(record);
  }

  // Sizes are rounded down to whole elements in every block.
  std::vector<Bytes> sizes_for(Task task, const Groups& groups) {
    if (has(task.op, trait::sizeless)) return {0};
    if (task.counts != nullptr && request_.sizes.empty()) return {task.counts->own_size()};
    const Bytes element = size_of(task.type);
    const Bytes unit = task.unit();
    std::vector<Bytes> sizes;
    for (const Bytes size : request_.sizes) {
      task.bytes = request_.sizes_are_elements ? size * element : size;
      if (task.bytes < task.least()) {
        skip(task, groups,
             fmt::format("{} of {} on {} needs at least {} bytes", name_of(task.op),
                         name_of(task.type), count_of(static_cast<std::size_t>(task.ranks), "rank"),
                         task.least()),
             !request_.sizes_are_range);
        continue;
      }
      if (task.rounded(task.bytes) != task.bytes) {
        context_.recorder.note(
            task.rounded(task.bytes) == task.bytes / unit * unit
                ? "Some sizes were rounded down, so that every rank gets a whole number of "
                  "elements."
                : "Some sizes were rounded down to blocks of 16 bytes, as in nccl-tests.");
      }
      sizes.push_back(task.rounded(task.bytes));
    }
    std::ranges::sort(sizes);
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    return sizes;
  }

  void note_senders_beside_root(const Task& task, const std::vector<int>& group) {
    const Roster& roster = context_.roster;
    const std::size_t host = roster.host_index(group.at(static_cast<std::size_t>(task.root)));
    const auto beside =
        std::ranges::count(group, host, [&](int rank) { return roster.host_index(rank); });
    if (beside == 1 || beside == task.ranks) return;
    context_.recorder.note(
        "In incast, some senders are on the receiver's own host, so the rate can exceed that of "
        "its NIC. To avoid that, start one rank on each host, or give --groups "
        "HOSTS:RANKS_PER_HOST.");
  }

  void add(Task task, const Groups& groups) {
    Sweep sweep{task, {}, window_bytes_, request_.method.effort};
    sweep.overlaps = request_.overlaps;
    // As OSU's logs are named, whose tests of one-sided latency have a window of 1.
    if (has(task.op, trait::one_sided) && task.window != default_window)
      sweep.test = fmt::format("window {}", task.window);
    if (task.op == Operation::incast) note_senders_beside_root(task, groups.front());
    for (const Bytes bytes : sizes_for(task, groups)) {
      Task hardest = sweep.task_at(bytes);
      hardest.compute_s = sweep.overlaps ? 1 : 0;
      const std::string reason = why_unsupported(hardest);
      if (reason.empty()) sweep.sizes.push_back(bytes);
      if (!reason.empty()) skip(sweep.task_at(bytes), groups, reason, true);
    }
    if (!sweep.sizes.empty()) {
      require_memory(context_, sweep.task_at(sweep.sizes.back()), groups);
      plan_.entries.push_back({sweep, groups});
    }
  }

  RankContext& context_;
  const BenchRequest& request_;
  Path path_;
  Bytes window_bytes_;
  BenchPlan plan_;
  std::string first_reason_;
};

}  // namespace

BenchPlan plan_bench(RankContext& context, const BenchRequest& request, Path path) {
  return Planner(context, request, path).plan();
}

void run_bench(RankContext& context, const BenchPlan& plan) {
  double rows_left = 0;
  double all_work = 0;
  double work_done = 0;
  for (const BenchPlan::Entry& entry : plan.entries) {
    rows_left += static_cast<double>(entry.sweep.sizes.size());
    all_work += entry.sweep.relative_work();
  }
  const double deadline_s = context.elapsed_s() + plan.budget_s;
  std::optional<ConnectedGroups> connected;
  std::optional<Operation> last_op;
  for (const auto& [sweep, groups] : plan.entries) {
    const Operation op = sweep.task.op;
    const bool is_new = std::exchange(last_op, op) != op;
    if (is_new) context.recorder.stage(fmt::format("measuring {}", name_of(op)));
    const Recorder::Part part(context.recorder, work_done, sweep.relative_work(), all_work);
    work_done += sweep.relative_work();
    if (!sweep.effort.iterations)
      context.recorder.budget_left(deadline_s - context.lockstep.elapsed_s());
    if (!connected || connected->groups() != groups || connected->path() != sweep.task.path) {
      if (connected) connected->dismiss();
      connected.emplace(context, groups, sweep.task.path);
    }
    if (is_new && sweep.task.path.backend == BackendKind::nccl &&
        (op == Operation::alltoall || op == Operation::alltoallv || op == Operation::mesh) &&
        !has_ports_for_all_to_all(context, groups)) {
      context.recorder.note(fmt::format(
          "NCCL may run out of TCP ports in {}. If it fails, widen net.ipv4.ip_local_port_range.",
          name_of(op)));
    }
    const auto rows = static_cast<double>(sweep.sizes.size());
    run_sweep(context, *connected, sweep, (deadline_s - context.elapsed_s()) * rows / rows_left);
    rows_left -= rows;
  }
  connected.value().dismiss();
  context.recorder.commit(plan.skipped);
}

}  // namespace commgauge
