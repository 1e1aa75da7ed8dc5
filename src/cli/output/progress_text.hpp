// What the progress display prints, and when. It reads no clock and writes nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cli/output/progress_estimate.hpp"

namespace commgauge::cli {

// A wait that has lasted for longer than it should.
struct Holdup {
  std::string what;  // "waiting for rank 3 on h3 in latency (8 B)"
  double waited_s = 0;
  double timeout_in_s = 0;
};

struct WorkStatus {
  std::string stage;
  double spent_s = 0;
  Outlook outlook;
  std::optional<Holdup> holdup;
};

// "measuring allreduce" and "allreduce (4 MiB)" name the operation only once.
std::string stage_with_detail(const std::string& stage, const std::string& detail);

// "8 s", "2 min 10 s", "25 min", "3 h 5 min".
std::string format_duration(double seconds);

// For a log, with its line break.
std::string progress_line(const WorkStatus& status);

// It fills the width exactly. Text from another process, such as the launcher, then starts on the
// next line of the terminal instead of overwriting a part of the bar.
std::string progress_bar(const WorkStatus& status, std::size_t width);

class ProgressSchedule {
 public:
  ProgressSchedule(bool is_bar, double start_s)
      : period_s_(is_bar ? 0.5 : 10), due_s_(start_s + period_s_) {}

  [[nodiscard]] double due_s() const { return due_s_; }
  void shown(double now_s) { due_s_ = now_s + period_s_; }
  // Other output had the turn.
  void postponed(double now_s) { due_s_ = now_s + 0.5; }

 private:
  double period_s_;
  double due_s_;
};

}  // namespace commgauge::cli
