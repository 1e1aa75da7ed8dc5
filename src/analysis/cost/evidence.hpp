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
};

Evidence gather_evidence(const Results& results, const CostOptions& options);

}  // namespace commgauge
