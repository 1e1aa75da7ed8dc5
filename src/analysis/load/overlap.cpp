#include "analysis/load/overlap.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/cost/distinct.hpp"
#include "results/statistics.hpp"

namespace commgauge {

std::vector<Operation> overlapping_operations(Parallelism group) {
  if (group == Parallelism::ep) return {Operation::alltoall, Operation::alltoallv};
  // A pipeline's sends are most like this.
  if (group == Parallelism::pp) return {Operation::broadcast};
  return {Operation::allreduce, Operation::reduce_scatter, Operation::allgather};
}

std::optional<MeasuredOverlap> overlap_for(const Results& results, Parallelism group) {
  const std::vector<Operation> ops = overlapping_operations(group);
  std::map<std::tuple<bool, bool, int, Bytes>, std::vector<const Record*>> found;
  for (const Record& record : results.records) {
    if (!record.details->overlap || !record.time_us || std::ranges::count(ops, record.op) == 0)
      continue;
    found[{record.backend == BackendKind::nccl, record.memory != MemoryKind::host, record.ranks,
           record.bytes}]
        .push_back(&record);
  }
  if (found.empty()) return std::nullopt;
  const std::vector<const Record*>& best = found.rbegin()->second;
  std::vector<double> shares;
  std::vector<Operation> measured;
  for (const Record* record : best) {
    shares.push_back(std::min(record->details->overlap.value_or(0), 1.0F));
    add_distinct(measured, record->op);
  }
  return MeasuredOverlap{median(shares), measured, best[0]};
}

}  // namespace commgauge
