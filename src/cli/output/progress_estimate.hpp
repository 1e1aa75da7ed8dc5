// How far some work is, and how long it has left. It reads no clock: every `now_s` is a reading of
// the caller's.
#pragma once

#include <optional>

namespace commgauge::cli {

struct Outlook {
  std::optional<double> share;  // that is done
  std::optional<double> left_s;
  bool is_limit = false;  // `left_s` is what the budget allows, and the work may end sooner
  bool is_over_budget = false;
};

class ProgressEstimate {
 public:
  explicit ProgressEstimate(double start_s = 0) : start_s_(start_s) {}

  // Once this has been called, the budget decides and the share is ignored.
  void set_budget_left(double now_s, double left_s) { end_s_ = now_s + left_s; }
  void set_share(double now_s, double share);

  [[nodiscard]] Outlook at(double now_s) const;

 private:
  double start_s_;
  std::optional<double> end_s_;
  std::optional<double> share_;
  double share_at_s_ = 0;
};

// The place of one launch among those of --launches.
struct LaunchSeries {
  int finished = 0;
  int count = 1;
  double start_s = 0;
  double launch_start_s = 0;
};

// Of all the launches, given that of the present one.
Outlook outlook_of_series(const LaunchSeries& series, const Outlook& launch, double now_s);

}  // namespace commgauge::cli
