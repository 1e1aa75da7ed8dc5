#include "measure/coordination/clock.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace commgauge {

bool is_simulated() { return false; }

double now_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

void stay_busy_for(double seconds) {
  for (const double end_s = now_s() + seconds; now_s() < end_s;) {
  }
}

void pause_after(double waited_s) {
  if (waited_s < 2e-3) return std::this_thread::yield();
  sleep_for(std::min(waited_s / 64, 250e-6));
}

}  // namespace commgauge
