#include "measure/coordination/lockstep.hpp"

#include <array>
#include <utility>

namespace commgauge {

bool Lockstep::meet(bool has_work, double expected_s) {
  watchdog_.expect(
      {.what = last_work_, .mode = has_work ? Activity::Mode::meeting : Activity::Mode::idle},
      allowance_s_);
  std::array values{has_work ? 1.0 : 0.0, expected_s, std::exchange(discount_s_, 0)};
  control_.max_politely(values);
  start_s_ += values[2];
  ++round_;
  allowance_s_ = 4 * values[1];
  return values[0] > 0;
}

void Lockstep::announce(const Activity& activity, double expected_s) {
  meet(true, expected_s);
  last_work_ = activity.what;
  watchdog_.expect(activity, allowance_s_);
}

void Lockstep::drain() {
  while (meet(false, 0)) {
  }
  watchdog_.expect({.what = last_work_, .mode = Activity::Mode::meeting});
}

}  // namespace commgauge
