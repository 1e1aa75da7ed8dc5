#include "analysis/load/overlap.hpp"

#include <algorithm>
#include <map>

#include "results/statistics.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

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
    if (!record.overlap || !record.time_us || std::ranges::count(ops, record.op) == 0) continue;
    found[{record.backend == BackendKind::nccl, record.memory != MemoryKind::host, record.ranks,
           record.bytes}]
        .push_back(&record);
  }
  if (found.empty()) return std::nullopt;
  const std::vector<const Record*>& best = found.rbegin()->second;
  std::vector<double> shares;
  std::vector<std::string> names;
  for (const Record* record : best) {
    shares.push_back(std::min(record->overlap.value_or(0), 1.0F));
    add_once(names, std::string(name_of(record->op)));
  }
  return MeasuredOverlap{median(shares), with_path(fmt::format("{} of {}", list_some(names),
                                                               format_memory(best[0]->bytes)),
                                                   *best[0])};
}

}  // namespace commgauge
