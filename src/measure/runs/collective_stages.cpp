#include "measure/runs/collective_stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "measure/job/nccl_limits.hpp"
#include "measure/runs/memory_limits.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr int most_collective_rounds = 2;
constexpr double recheck_sweep_s = 0.3;
constexpr double longest_growing_step_us = 100e3;

struct SlowSweep {
  Operation op;
  int nodes;
  Bytes bytes;
};

// The first host; then groups of two hosts, of four, and so on up to all. The groups of one size
// run at once, as a training job's do: alone, one can be much faster.
std::vector<Groups> growing_groups(const Roster& roster, const std::vector<std::size_t>& taken) {
  std::vector<Groups> steps;
  const std::size_t hosts = taken.size();
  for (std::size_t size = 1; size <= hosts; ++size) {
    if (!std::has_single_bit(size) && size != hosts) continue;
    Groups groups(size == 1 ? 1 : hosts / size);
    for (std::size_t host = 0; host < groups.size() * size; ++host) {
      std::ranges::copy(roster.ranks_by_host()[taken[host]],
                        std::back_inserter(groups[host / size]));
    }
    const std::size_t ranks = groups[0].size();
    groups.erase(std::ranges::find_if(groups, [&](auto& one) { return one.size() != ranks; }),
                 groups.end());
    if (ranks > 1) steps.push_back(std::move(groups));
  }
  return steps;
}

// One size where latency rules, then up to those of training, as far as memory allows.
std::vector<Bytes> collective_sizes(std::size_t ranks, Path path, Bytes largest) {
  const Bytes unit = (path.backend == BackendKind::nccl ? 16 : size_of(DataType::float32)) * ranks;
  std::vector<Bytes> sizes{std::max(kibibyte / unit, Bytes{1}) * unit};
  for (Bytes bytes = 64 * kibibyte; bytes <= largest; bytes *= 4) {
    if (bytes / unit * unit > sizes.back()) sizes.push_back(bytes / unit * unit);
  }
  return sizes;
}

}  // namespace

CollectiveStages::CollectiveStages(RankContext& context, Path path, const Method& method,
                                   std::optional<Bytes> largest)
    : context_(context), path_(path), method_(method), largest_(largest) {
  leave_out({});
}

void CollectiveStages::leave_out(const HostSet& hosts) {
  std::vector<Groups> steps =
      growing_groups(context_.roster, hosts_without(context_.roster, hosts));
  // With no host left, the stages stay in the plan, and the results lack them.
  is_possible_ = !steps.empty();
  if (!is_possible_) return;
  for (const std::size_t host : hosts) left_out_.push_back(context_.roster.hosts()[host]);
  scales_.clear();
  for (Groups& groups : steps) scales_.push_back({std::move(groups)});
}

std::vector<PlannedStage> CollectiveStages::plan() const {
  std::vector<PlannedStage> stages;
  for (const Scale& scale : scales_) {
    stages.push_back({scale.ops, path_.backend, path_.memory, nodes_of(scale), largest_,
                      std::nullopt, left_out_});
  }
  return stages;
}

Bytes CollectiveStages::largest_size() const {
  return std::min(largest_.value_or((path_.is_host() ? 64 : 1024) * mebibyte),
                  window_allowance(context_, path_));
}

Sweep CollectiveStages::sweep_of(Operation op, std::vector<Bytes> sizes) const {
  Method method = method_;
  // A pipeline computes between its transfers, so they do not queue behind each other.
  if (op == Operation::sendrecv) method.timing = Timing::single;
  return {.task = method.task(op, path_),
          .sizes = std::move(sizes),
          .effort = method.effort,
          .may_drop_sizes = true};
}

void CollectiveStages::measure(double budget_s) {
  if (!is_possible_) return;
  const double end_s = context_.elapsed_s() + budget_s;
  const Bytes largest = largest_size();
  auto sweeps_left = static_cast<double>(scales_.size() * checked_collectives.size());
  const double sweeps = sweeps_left;
  bool has_ports = true;
  for (Scale& scale : scales_) {
    const std::string hosts = count_of(static_cast<std::size_t>(nodes_of(scale)), "host");
    context_.recorder.stage(fmt::format(
        "measuring {} on {}", path_.is_host() ? "collectives" : "GPU collectives", hosts));
    ConnectedGroups connected(context_, scale.groups, path_);
    if (has_ports && path_.backend == BackendKind::nccl &&
        !has_ports_for_all_to_all(context_, scale.groups)) {
      has_ports = false;
      context_.recorder.note(
          fmt::format("The GPU all-to-all did not run on {} or more: NCCL would have needed too "
                      "many TCP ports. "
                      "To allow it, widen net.ipv4.ip_local_port_range.",
                      hosts));
    }
    if (!has_ports) sweeps_left -= static_cast<double>(std::erase(scale.ops, Operation::alltoall));
    for (const Operation op : scale.ops) {
      Sweep sweep = sweep_of(op, collective_sizes(scale.groups[0].size(), path_, largest));
      sweep.must_show_bandwidth = &scale == &scales_.back();
      const Recorder::Part part(context_.recorder, sweeps - sweeps_left, 1, sweeps);
      run_sweep(context_, connected, sweep, (end_s - context_.elapsed_s()) / sweeps_left--);
    }
    connected.dismiss();
  }
}

void CollectiveStages::recheck(const SlowCollectiveFinder& find, double limit_s) {
  const double end_s = context_.elapsed_s() + limit_s;
  const Bytes largest = largest_size();
  for (int round = 0; round < most_collective_rounds; ++round) {
    context_.watchdog.expect({"the analysis of the results so far"});
    std::vector<SlowSweep> slow;
    for (const Record& row : context_.rank() == 0 ? find() : std::vector<Record>()) {
      if ((row.memory == MemoryKind::host) != (path_.memory == MemoryKind::host)) continue;
      const bool grows = row.time_us < longest_growing_step_us && 4 * row.bytes <= largest;
      slow.push_back({row.op, row.nodes.value(), row.bytes * (grows ? 4 : 1)});
    }
    context_.share(slow);
    if (slow.empty()) return;
    context_.recorder.stage("retesting slow collectives");
    for (const auto& scale : std::views::reverse(scales_)) {
      if (std::ranges::count(slow, nodes_of(scale), &SlowSweep::nodes) == 0) continue;
      if (context_.elapsed_s() > end_s) return;
      ConnectedGroups connected(context_, scale.groups, path_);
      for (const SlowSweep& one : slow) {
        if (one.nodes != nodes_of(scale)) continue;
        Sweep sweep = sweep_of(one.op, {one.bytes});
        sweep.is_recheck = true;
        run_sweep(context_, connected, sweep, recheck_sweep_s);
      }
      connected.dismiss();
    }
  }
}

}  // namespace commgauge
