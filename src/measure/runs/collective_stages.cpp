#include "measure/runs/collective_stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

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
std::vector<Groups> growing_groups(const Roster& roster) {
  std::vector<Groups> steps;
  const std::size_t hosts = roster.hosts().size();
  for (std::size_t size = 1; size <= hosts; ++size) {
    if (!std::has_single_bit(size) && size != hosts) continue;
    Groups groups(size == 1 ? 1 : hosts / size);
    for (std::size_t host = 0; host < groups.size() * size; ++host) {
      std::ranges::copy(roster.ranks_by_host()[host], std::back_inserter(groups[host / size]));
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

CollectiveStages::CollectiveStages(RankContext& context, const Method& method,
                                   std::optional<Bytes> largest)
    : context_(context),
      method_(method),
      largest_(largest),
      scales_(growing_groups(context.roster)) {}

std::vector<PlannedStage> CollectiveStages::plan(Path path) const {
  std::vector<PlannedStage> stages;
  for (const Groups& groups : scales_) {
    stages.push_back({{checked_collectives.begin(), checked_collectives.end()},
                      path.backend,
                      path.memory,
                      nodes_of(groups),
                      largest_});
  }
  return stages;
}

Bytes CollectiveStages::largest_for(Path path) const {
  return std::min(largest_.value_or((path.is_host() ? 64 : 1024) * mebibyte),
                  window_allowance(context_, path));
}

Sweep CollectiveStages::sweep_of(Operation op, Path path, std::vector<Bytes> sizes) const {
  Method method = method_;
  // A pipeline computes between its transfers, so they do not queue behind each other.
  if (op == Operation::sendrecv) method.timing = Timing::single;
  return {.task = method.task(op, path),
          .sizes = std::move(sizes),
          .effort = method.effort,
          .may_drop_sizes = true};
}

void CollectiveStages::measure(Path path, double budget_s, bool crosses_hosts) {
  const double end_s = context_.elapsed_s() + budget_s;
  const Bytes largest = largest_for(path);
  auto sweeps_left = static_cast<double>(scales_.size() * checked_collectives.size());
  for (const Groups& groups : scales_) {
    if (!crosses_hosts && nodes_of(groups) > 1) return;
    context_.recorder.stage(
        fmt::format("{} on {}", path.is_host() ? "collectives" : "GPU collectives",
                    count_of(static_cast<std::size_t>(nodes_of(groups)), "host")));
    ConnectedGroups connected(context_, groups, path);
    for (const Operation op : checked_collectives) {
      Sweep sweep = sweep_of(op, path, collective_sizes(groups[0].size(), path, largest));
      sweep.must_show_bandwidth = &groups == &scales_.back();
      run_sweep(context_, connected, sweep, (end_s - context_.elapsed_s()) / sweeps_left--);
    }
    connected.dismiss();
  }
}

void CollectiveStages::recheck(Path path, const SlowCollectiveFinder& find, double limit_s) {
  const double end_s = context_.elapsed_s() + limit_s;
  const Bytes largest = largest_for(path);
  for (int round = 0; round < most_collective_rounds; ++round) {
    context_.watchdog.expect({"looking for suspects"});
    std::vector<SlowSweep> slow;
    for (const Record& row : context_.rank() == 0 ? find() : std::vector<Record>()) {
      if ((row.memory == MemoryKind::host) != (path.memory == MemoryKind::host)) continue;
      const bool grows = row.time_us < longest_growing_step_us && 4 * row.bytes <= largest;
      slow.push_back({row.op, row.nodes.value(), row.bytes * (grows ? 4 : 1)});
    }
    context_.share(slow);
    if (slow.empty()) return;
    context_.recorder.stage("measuring slow collectives again");
    for (std::size_t scale = scales_.size(); scale-- > 0;) {
      const Groups& groups = scales_[scale];
      if (std::ranges::count(slow, nodes_of(groups), &SlowSweep::nodes) == 0) continue;
      if (context_.elapsed_s() > end_s) return;
      ConnectedGroups connected(context_, groups, path);
      for (const SlowSweep& one : slow) {
        if (one.nodes != nodes_of(groups)) continue;
        Sweep sweep = sweep_of(one.op, path, {one.bytes});
        sweep.is_recheck = true;
        run_sweep(context_, connected, sweep, recheck_sweep_s);
      }
      connected.dismiss();
    }
  }
}

}  // namespace commgauge
