#include "measure/memory_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "commgauge/error.hpp"
#include "commgauge/text.hpp"

namespace commgauge {
namespace {

constexpr Bytes unlimited = std::numeric_limits<Bytes>::max();

Bytes system_available() {
  std::ifstream meminfo("/proc/meminfo");
  for (std::string label; meminfo >> label;) {
    Bytes kibibytes = 0;
    if (label == "MemAvailable:" && meminfo >> kibibytes) return kibibytes * kibibyte;
  }
  return unlimited;
}

// Slurm and containers limit a job through its control group or one above it.
Bytes control_group_limit() {
  Bytes limit = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::filesystem::path group = std::filesystem::path(line.substr(line.rfind(':') + 1));
    for (group = group.relative_path();; group = group.parent_path()) {
      Bytes bytes = 0;
      if (std::ifstream(root / group / (unified ? "memory.max" : "memory.limit_in_bytes")) >>
          bytes) {
        limit = std::min(limit, bytes);
      }
      if (group.empty()) break;
    }
  }
  return limit;
}

Bytes host_available() { return std::min(system_available(), control_group_limit()); }

bool uses_device(Path path) {
  return path.memory == MemoryKind::cuda || path.memory == MemoryKind::cuda_staged;
}

Bytes host_need(const Task& task) {
  const bool on_mpi = task.path.backend == BackendKind::mpi;
  const bool reduces = on_mpi && has(task.op, trait::reduces);
  const bool may_stage = task.path.memory == MemoryKind::cuda_staged || reduces;
  const bool buffers = !uses_device(task.path) || may_stage || family_of(task.op) == Family::copy;
  // MPI's reductions allocate a working copy of their own.
  return (buffers ? memory_needed(task) : 0) + (reduces ? task.bytes : 0);
}

std::string shortage(const Job& job, const Task& task, const Groups& groups) {
  Bytes needed = 0;
  std::size_t ranks = 0;
  for (const int rank : job.roster.neighbours(job.rank())) {
    if (const auto theirs = assign(task, groups, rank)) {
      needed += host_need(*theirs);
      ++ranks;
    }
  }
  if (const Bytes available = host_available(); needed > available) {
    return fmt::format("needs {} of memory for {} on {}, which has {} available",
                       format_memory(needed), count_of(ranks, "rank"), job.self.host,
                       format_memory(available));
  }
  const auto own = assign(task, groups, job.rank());
  if (own && uses_device(task.path) && memory_needed(*own) > job.gpu->free_bytes()) {
    return fmt::format("needs {} on the GPU of {}, which has {} free",
                       format_memory(memory_needed(*own)), job.roster.describe(job.rank()),
                       format_memory(job.gpu->free_bytes()));
  }
  return "";
}

}  // namespace

Bytes window_allowance(const Job& job, Path path) {
  Bytes share = host_available() / job.roster.neighbours(job.rank()).size();
  if (uses_device(path)) share = std::min(share, job.gpu->free_bytes());
  // A window each way, and as much again to spare.
  return static_cast<Bytes>(-Team::whole(job.control).max(-static_cast<double>(share))) / 4;
}

std::string lack_of_memory(const Job& job, const Task& task, const Groups& groups) {
  return job.first_problem(shortage(job, task, groups));
}

void require_memory(const Job& job, const Task& task, const Groups& groups) {
  const std::string problem = lack_of_memory(job, task, groups);
  if (problem.empty()) return;
  throw InputError(fmt::format("{} {}; choose a smaller size", describe(task), problem));
}

}  // namespace commgauge
