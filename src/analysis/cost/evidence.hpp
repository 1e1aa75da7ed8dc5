// Sorts measurements into what a cost model can use.
#pragma once

#include "analysis/cost/scaling.hpp"

namespace commgauge {

struct Evidence {
  BackendKind backend = BackendKind::mpi;
  MemoryKind memory = MemoryKind::host;
  std::vector<Scaling> series;
  LinkRates rates;  // as given or, failing that, from the pairs
  std::vector<CostWarning> warnings;
  int nvlink_hosts = 1;  // of the largest NVLink domain

  // Whether NVLink carries all that such a group sends between hosts. Pairs are measured without
  // it.
  [[nodiscard]] bool is_over_nvlink(Operation op, int nodes) const {
    return nodes > 1 && nodes <= nvlink_hosts && op != Operation::bandwidth &&
           op != Operation::latency;
  }
  [[nodiscard]] bool is_over_nvlink(const Scaling& runs) const {
    return is_over_nvlink(runs.op(), runs.curves().back().shape().nodes);
  }
};

Evidence gather_evidence(const Results& results, const CostOptions& options);

}  // namespace commgauge
