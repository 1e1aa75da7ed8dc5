#include "cli/output/progress_estimate.hpp"

#include <algorithm>

namespace commgauge::cli {
namespace {

// Less than this says more about getting started than about the pace.
constexpr double least_telling_s = 1;
constexpr double least_telling_share = 0.02;
constexpr double surely_telling_s = 10;

}  // namespace

void ProgressEstimate::set_share(double now_s, double share) {
  // What came before the counting began says nothing about its pace.
  if (share == 0 && !share_ && !end_s_) start_s_ = now_s;
  share_ = std::clamp(share, 0.0, 1.0);
  share_at_s_ = now_s;
}

Outlook ProgressEstimate::at(double now_s) const {
  if (end_s_) {
    if (now_s >= *end_s_) return {.is_over_budget = now_s > *end_s_ + least_telling_s};
    return {(now_s - start_s_) / (*end_s_ - start_s_), *end_s_ - now_s, true};
  }
  Outlook outlook{share_};
  const double share = share_.value_or(0);
  const double spent_s = share_at_s_ - start_s_;
  if (share == 0 || spent_s < (share < least_telling_share ? surely_telling_s : least_telling_s))
    return outlook;
  if (const double left_s = start_s_ + spent_s / share - now_s; left_s > 0) outlook.left_s = left_s;
  return outlook;
}

Outlook outlook_of_series(const LaunchSeries& series, const Outlook& launch, double now_s) {
  const double spent_s = now_s - series.launch_start_s;
  const int later = series.count - series.finished - 1;
  Outlook all{(series.finished + launch.share.value_or(0)) / series.count};
  if (series.finished > 0) {
    const double usual_s = (series.launch_start_s - series.start_s) / series.finished;
    const double own_share = std::min(spent_s / usual_s, 1.0);
    all.share = (series.finished + own_share) / series.count;
    if (const double left_s = (later + 1 - own_share) * usual_s; left_s > 0) all.left_s = left_s;
  } else if (launch.left_s) {
    all.left_s = *launch.left_s + later * (spent_s + *launch.left_s);
    all.is_limit = launch.is_limit;
  }
  return all;
}

}  // namespace commgauge::cli
