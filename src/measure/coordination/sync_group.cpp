#include "measure/coordination/sync_group.hpp"

namespace commgauge {

void SyncGroup::barrier() const {
  if (peer_ == everyone) return control_->barrier();
  max(std::span<double>());
}

void SyncGroup::max(std::span<double> values) const {
  if (peer_ == everyone) return control_->max(values);
  if (peer_ != control_->rank()) control_->max_with(peer_, values);
}

}  // namespace commgauge
