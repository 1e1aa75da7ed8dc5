// Whether a thread gets its processor.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "commgauge/results.hpp"

namespace commgauge {

// Watches the thread that makes it, which must also be the one to finish it.
//
// The kernel counts how long a thread ran and how long it queued for a core, but takes a stopped
// process for a sleeping one. So a second thread asks to be woken at random moments, some twenty
// times a second, and counts those that it missed.
class ProcessorWatch {
 public:
  ProcessorWatch();
  ProcessorWatch(const ProcessorWatch&) = delete;
  ProcessorWatch& operator=(const ProcessorWatch&) = delete;
  ~ProcessorWatch() { stop(); }

  ProcessorTime so_far();
  ProcessorTime finish();

 private:
  void sample();
  void stop();

  ProcessorTime start_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_done_ = false;
  int moments_ = 0;
  int missed_ = 0;
  std::thread thread_;
};

}  // namespace commgauge
