#include "measure/team.hpp"

#include <algorithm>
#include <vector>

namespace commgauge {

void Team::barrier() const {
  if (peer_ == everyone) return comm_->barrier();
  max(std::span<double>());
}

void Team::max(std::span<double> values) const {
  if (peer_ == everyone) return comm_->max(values);
  if (peer_ == comm_->rank()) return;
  std::vector<double> theirs(values.size());
  const int count = static_cast<int>(values.size());
  COMMGAUGE_MPI(PMPI_Sendrecv, values.data(), count, MPI_DOUBLE, peer_, 0, theirs.data(), count,
                MPI_DOUBLE, peer_, 0, comm_->get(), MPI_STATUS_IGNORE);
  std::ranges::transform(values, theirs, values.begin(), std::ranges::max);
}

}  // namespace commgauge
