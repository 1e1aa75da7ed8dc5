// What one rank holds for the length of a launch.
#pragma once

#include <memory>
#include <string>

#include "commgauge/results.hpp"
#include "measure/coordination/lockstep.hpp"
#include "measure/coordination/sync_group.hpp"
#include "measure/job/gpu.hpp"
#include "measure/job/recorder.hpp"
#include "measure/job/roster.hpp"

namespace commgauge {

// Every function that takes one is collective, unless it says otherwise.
struct RankContext {
  // `its_control` joins the ranks that take part, and must outlive this.
  RankContext(const Membership& its_membership, const Control& its_control, Watchdog& its_watchdog,
              Recorder& its_recorder);

  [[nodiscard]] int rank() const { return control.rank(); }
  [[nodiscard]] int ranks() const { return control.size(); }

  // The largest of the ranks' values.
  [[nodiscard]] double max(double value) const { return SyncGroup::whole(control).max(value); }

  // The time spent so far, the same on every rank.
  [[nodiscard]] double elapsed_s() const { return max(lockstep.elapsed_s()); }

  // Gives every rank the items of rank 0.
  template <class Plain>
  void share(std::vector<Plain>& items) const {
    items.resize(
        static_cast<std::size_t>(max(rank() == 0 ? static_cast<double>(items.size()) : 0)));
    control.broadcast_bytes(std::as_writable_bytes(std::span(items)));
  }

  // The first problem that any rank has, or "". With it, all ranks can throw alike.
  [[nodiscard]] std::string first_problem(const std::string& own) const;

  // Numbers the sets of pairs that run at the same time, from 0. It is not collective.
  int next_round() { return rounds_begun++; }

  const Membership& membership;
  const Control& control;
  Watchdog& watchdog;
  Recorder& recorder;
  Roster roster;
  Lockstep lockstep;
  std::filesystem::path sysfs = "/sys";
  RankInfo self;
  std::shared_ptr<const gpu::Device> gpu;  // on every rank or on none
  int rounds_begun = 0;
};

}  // namespace commgauge
