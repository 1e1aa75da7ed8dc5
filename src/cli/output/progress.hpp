// The progress of a command, on standard error: a bar on a terminal, or else a line now and then.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cli/output/progress_text.hpp"

namespace commgauge::cli {

// While one lives, what is reported to the functions below is shown. There is one at a time.
class ProgressDisplay {
 public:
  struct Options {
    // Without it, the display speaks only when something is reported. That suits a process that
    // will fork, and a simulated rank.
    bool has_thread = true;
    std::optional<LaunchSeries> series;
    std::function<std::optional<Holdup>()> find_holdup;  // the thread calls it
  };

  explicit ProgressDisplay(Options options);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

 private:
  class Printer;
  std::unique_ptr<Printer> printer_;
};

// Any thread may call these.
namespace progress {

// The clock of a LaunchSeries. All processes of a host share it.
double clock_s();

// Starts work with a share done and a time left of its own, which are not yet known.
void begin(const std::string& stage);
// The next stage of the same work.
void stage(const std::string& name);
void detail(const std::string& text);
void share_done(double share);
// Both at once, for a display that has no thread.
void advance_to(const std::string& stage, double share);
void budget_left(double seconds);
// For a process that is about to end without unwinding.
void silence();

}  // namespace progress

}  // namespace commgauge::cli
