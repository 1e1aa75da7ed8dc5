// The ranks that measure one thing together, and so must take every decision alike.
#pragma once

#include <span>

#include "measure/coordination/control.hpp"

namespace commgauge {

class SyncGroup {
 public:
  static SyncGroup whole(const Control& control) { return {control, everyone}; }
  static SyncGroup pair(const Control& control, int peer) { return {control, peer}; }
  static SyncGroup alone(const Control& control) { return {control, control.rank()}; }

  void barrier() const;
  // Leaves the largest of each value on every member.
  void max(std::span<double> values) const;
  [[nodiscard]] double max(double value) const {
    max({&value, 1});
    return value;
  }

 private:
  static constexpr int everyone = -1;
  SyncGroup(const Control& control, int peer) : control_(&control), peer_(peer) {}

  const Control* control_;
  int peer_;
};

}  // namespace commgauge
