// Keeps all ranks within one piece of work of each other, whether they measure or stand by.
//
// A rank calls announce() before each piece and drain() when it has no more. Both enter the same
// all-reduce, so ranks need not do the same work, and each learns how long the longest piece should
// take. That is what tells a slow neighbour from a hang.
#pragma once

#include <cstdint>

#include "measure/coordination/clock.hpp"
#include "measure/coordination/control.hpp"
#include "measure/coordination/watchdog.hpp"

namespace commgauge {

class Lockstep {
 public:
  Lockstep(const Control& control, Watchdog& watchdog)
      : control_(control), watchdog_(watchdog), start_s_(now_s()) {}

  void announce(const Activity& activity, double expected_s = 0);
  // Returns when no rank has work left.
  void drain();

  // The same on every rank, and new after each announce().
  [[nodiscard]] std::uint64_t round() const { return round_; }

  // By this rank's clock. Take the maximum over the ranks before deciding anything on it.
  [[nodiscard]] double elapsed_s() const { return now_s() - start_s_; }
  // Time that no budget is charged. When the ranks next meet, the most that any asks for comes off
  // every clock.
  void discount(double seconds) { discount_s_ += seconds; }

 private:
  bool meet(bool has_work, double expected_s);

  const Control& control_;
  Watchdog& watchdog_;
  double start_s_;
  std::string last_work_ = "start-up";
  double allowance_s_ = 0;
  double discount_s_ = 0;
  std::uint64_t round_ = 0;
};

}  // namespace commgauge
