#include "host/memory.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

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

}  // namespace

Bytes available_memory() { return std::min(system_available(), control_group_limit()); }

}  // namespace commgauge
