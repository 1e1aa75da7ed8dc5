#include "analysis/compare/shifts.hpp"

#include <algorithm>
#include <cmath>

#include <ranges>
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// The shares of the 5% that go to the three tests. Some is held back, since noise is seldom normal.
constexpr double plain_alarms = 0.02;
constexpr double contrast_alarms = 0.01;
constexpr double broad_alarms = 0.005;
// Printed times are rounded, and a few launches can agree by luck.
constexpr double least_noise = 0.005;
constexpr double large_ratio = 1.5;
// Where ranks land decides a latency of under a microsecond, by a factor of up to seven.
constexpr double large_us = 1;
// Inside one host it decides the other times too, by a factor of about three.
constexpr double placement_ratio = 3.5;
// Launches that differ this much in a tenth of their rows fall into kinds.
constexpr double erratic_noise = 0.06;
// Then sides can differ by kind through luck, unless there are this many ways to deal out the
// launches.
constexpr double enough_deals = 100;
constexpr std::size_t neighbours = 3;
// Of this many launches, one may be set aside if it is this much slower than all the others.
constexpr std::size_t least_to_set_aside = 6;
constexpr double bad_night_ratio = 1.25;

using LaunchLevels = std::array<std::map<int, double>, 2>;  // of each launch of each side

double mean_of(const std::vector<Sample>& samples) {
  double sum = 0;
  for (const Sample& sample : samples) sum += sample.log_time;
  return sum / static_cast<double>(samples.size());
}

double size_of(const MatchedRow& row) { return mean_of(row.sides[1]) - mean_of(row.sides[0]); }

// Each launch counts once, with its mean over the rows: their noise is mostly shared.
Shift shift_beyond(const Profile& profile, std::size_t first, std::size_t last,
                   const LaunchLevels& levels) {
  Shift shift{first, last};
  std::array<double, 2> squares{};
  std::array<double, 2> counts{1e9, 1e9};
  for (std::size_t side = 0; side < 2; ++side) {
    std::map<int, std::pair<double, double>> residuals;
    for (std::size_t i = first; i < last; ++i) {
      std::vector<Sample> samples = profile.rows[i].sides.at(side);
      for (Sample& sample : samples) {
        if (!levels.at(side).empty()) sample.log_time -= levels.at(side).at(sample.run);
      }
      const double mean = mean_of(samples);
      shift.size += (side == 0 ? -mean : mean) / static_cast<double>(last - first);
      counts.at(side) = std::min(counts.at(side), static_cast<double>(samples.size()));
      for (const Sample& sample : samples) {
        residuals[sample.run].first += sample.log_time - mean;
        ++residuals[sample.run].second;
      }
    }
    for (const auto& [run, sum] : residuals)
      squares.at(side) += std::pow(sum.first / sum.second, 2);
  }
  const auto [a, b] = counts;
  // One launch borrows the noise of the other side, if three show it.
  if (a + b < 4) return shift;
  shift.freedom = static_cast<int>(a + b) - 2;
  shift.noise = std::max(std::sqrt((squares[0] + squares[1]) / shift.freedom), least_noise);
  // The second is the larger if the side with fewer launches is the noisier.
  shift.error = std::max(
      shift.noise * std::sqrt(1 / a + 1 / b),
      std::sqrt(squares[0] / (a * std::max(a - 1, 1.0)) + squares[1] / (b * std::max(b - 1, 1.0))));
  return shift;
}

// How far each launch lies from the baseline at its typical size.
LaunchLevels launch_levels_of(const Profile& profile) {
  LaunchLevels levels;
  for (std::size_t side = 0; side < 2; ++side) {
    std::map<int, std::vector<double>> offsets;
    for (const MatchedRow& row : profile.rows) {
      const double mean = mean_of(row.sides[0]);
      for (const Sample& sample : row.sides.at(side))
        offsets[sample.run].push_back(sample.log_time - mean);
    }
    for (auto& [run, values] : offsets) levels.at(side)[run] = median(std::move(values));
  }
  return levels;
}

bool depends_on_placement(const Profile& profile) {
  return std::ranges::any_of(profile.examples, [](const Record* record) {
    return variant_of(*record).nodes == 1 && record->memory == MemoryKind::host;
  });
}

double ways_to_deal(const MatchedRow& row) {
  double ways = 1;
  for (std::size_t i = 1; i <= row.sides[1].size(); ++i)
    ways *= static_cast<double>(row.sides[0].size() + i) / static_cast<double>(i);
  return ways;
}

bool is_like(double size, double level) { return size / level >= 0.5 && size / level <= 2; }

}  // namespace

Shift shift_of(const Profile& profile, std::size_t first, std::size_t last) {
  return shift_beyond(profile, first, last, {});
}

std::optional<int> set_aside_bad_launch(Profile& profile) {
  if (profile.rows.empty() || profile.rows[0].sides[0].size() < least_to_set_aside ||
      depends_on_placement(profile))
    return std::nullopt;
  std::map<int, double> levels = launch_levels_of(profile)[0];
  const auto [run, worst] =
      *std::ranges::max_element(levels, {}, [](const auto& one) { return one.second; });
  const int bad = run;
  levels.erase(bad);
  const auto [best, next] = std::ranges::minmax(levels | std::views::values);
  const auto has_others = [](const MatchedRow& row) { return row.sides[0].size() > 1; };
  if (worst - next < std::max(std::log(bad_night_ratio), 3 * (next - best)) ||
      !std::ranges::all_of(profile.rows, has_others))
    return std::nullopt;
  for (MatchedRow& row : profile.rows)
    std::erase_if(row.sides[0], [&](const Sample& sample) { return sample.run == bad; });
  return bad;
}

Judge::Judge(const std::vector<Profile>& profiles, double threshold)
    : least_(std::log1p(threshold)) {
  double tests = 0;
  std::vector<double> local_noise;
  for (const Profile& profile : profiles) {
    sweeps_ += profile.is_link ? 0 : 1;
    for (std::size_t i = 0; i < profile.rows.size() && depends_on_placement(profile); ++i)
      local_noise.push_back(shift_of(profile, i, i + 1).noise);
    for_each_window(profile.rows.size(), [&](std::size_t, std::size_t) { ++tests; });
  }
  tests_ = std::max(tests, 1.0);
  is_erratic_ = !local_noise.empty() && order_statistic(local_noise, 0.9) > erratic_noise;
}

bool Judge::could_be_placement(const Profile& profile, const MatchedRow& row) const {
  if (!depends_on_placement(profile)) return false;
  const bool are_few = std::max(row.sides[0].size(), row.sides[1].size()) < 3 ||
                       (is_erratic_ && ways_to_deal(row) < enough_deals);
  const double before = mean_of(row.sides[0]);
  const double after = mean_of(row.sides[1]);
  return are_few && (std::abs(after - before) < std::log(placement_ratio) ||
                     std::abs(std::exp(after) - std::exp(before)) < large_us);
}

bool Judge::is_shared_change(const Shift& shift, double tests) const {
  return std::abs(shift.size) >= least_ && exceeds(shift, broad_alarms / tests);
}

// `chance` is of both directions together.
bool Judge::exceeds(const Shift& shift, double chance) const {
  if (shift.freedom == 0) return false;
  const auto [entry, is_new] = critical_.try_emplace({shift.freedom, chance});
  if (is_new) entry->second = t_exceeded_with(chance / 2, shift.freedom);
  return std::abs(shift.size) > entry->second * shift.error;
}

int Judge::large_direction(const Profile& profile, const MatchedRow& row) const {
  if (could_be_placement(profile, row)) return 0;
  for (const int direction : {1, -1}) {
    const std::size_t slow = direction > 0 ? 1 : 0;
    const auto slower = std::ranges::minmax(row.sides.at(slow), {}, &Sample::log_time);
    const auto faster = std::ranges::minmax(row.sides.at(1 - slow), {}, &Sample::log_time);
    const double upper = slower.min.log_time;
    const double lower = faster.max.log_time;
    const double spreads = slower.max.log_time - upper + lower - faster.min.log_time;
    if (upper - lower >= std::max({std::log(large_ratio), least_, 2 * spreads}) &&
        std::exp(upper) - std::exp(lower) >= large_us) {
      return direction;
    }
  }
  return 0;
}

std::vector<Shift> Judge::seeds(const Profile& profile) const {
  std::vector<Shift> seeds;
  const std::size_t rows = profile.rows.size();
  const LaunchLevels levels = rows >= 2 * neighbours ? launch_levels_of(profile) : LaunchLevels();
  for_each_window(rows, [&](std::size_t first, std::size_t last) {
    const Shift shift = shift_of(profile, first, last);
    if (std::abs(shift.size) < least_ || !exceeds(shift, 0.02)) return;
    if (std::ranges::any_of(
            std::span(profile.rows).first(last).subspan(first),
            [&](const MatchedRow& row) { return could_be_placement(profile, row); }))
      return;
    // A whole launch is often fast or slow. Against the rest of its own sweep, that cancels.
    const auto stands_out = [&] {
      const Shift contrast = shift_beyond(profile, first, last, levels);
      return is_like(contrast.size, shift.size) && exceeds(contrast, contrast_alarms / tests_);
    };
    const bool is_broad =
        last - first == rows && !profile.is_link && is_shared_change(shift, sweeps_);
    if (exceeds(shift, plain_alarms / tests_) || is_broad || stands_out()) seeds.push_back(shift);
  });
  for (std::size_t first = 0, last = 0; first < rows; first = last) {
    const int direction = large_direction(profile, profile.rows[first]);
    while (last < rows && large_direction(profile, profile.rows[last]) == direction) ++last;
    const bool is_noisy =
        profile.examples[0]->method->noisy == true || profile.examples[1]->method->noisy == true;
    if (direction == 0 || last - first < (rows == 2 && !is_noisy ? 2 : neighbours)) continue;
    for (std::size_t i = first; i < last; ++i) seeds.push_back(shift_of(profile, i, i + 1));
  }
  return seeds;
}

std::vector<Shift> Judge::changes(const Profile& profile) const {
  std::vector<Shift> found = seeds(profile);
  std::ranges::stable_sort(found, {}, [](const Shift& seed) { return seed.last - seed.first; });
  std::vector<bool> taken(profile.rows.size());
  std::map<std::size_t, Shift> ranges;
  for (const Shift& seed : found) {
    std::size_t first = seed.first;
    std::size_t last = seed.last;
    bool is_free = true;
    for (std::size_t i = first; i < last; ++i) is_free = is_free && !taken[i];
    if (!is_free) continue;
    const auto share = [&](std::size_t i) { return size_of(profile.rows[i]) / seed.size; };
    const auto joins = [&](std::size_t i) { return !taken[i] && is_like(share(i), 1); };
    while (share(first) < 0.5) ++first;
    while (share(last - 1) < 0.5) --last;
    while (first > 0 && joins(first - 1)) --first;
    while (last < taken.size() && joins(last)) ++last;
    for (std::size_t i = first; i < last; ++i) taken[i] = true;
    ranges.emplace(first, shift_of(profile, first, last));
  }
  std::vector<Shift> changes;
  for (const auto& [first, range] : ranges) {
    const bool continues =
        !changes.empty() && is_like(range.size, changes.back().size) &&
        (changes.back().last == first || (changes.back().last + 1 == first &&
                                          size_of(profile.rows[first - 1]) / range.size > 0.25));
    if (continues) changes.back() = shift_of(profile, changes.back().first, range.last);
    if (!continues) changes.push_back(range);
  }
  // A range that grew over rows just short of the threshold may now be short of it too.
  std::erase_if(changes, [&](const Shift& change) { return std::abs(change.size) < least_; });
  return changes;
}

std::vector<std::pair<Shift, double>> Judge::bounds(const Profile& profile) const {
  std::vector<std::pair<Shift, double>> bounds;
  const std::size_t width = std::min(profile.rows.size(), neighbours);
  for (std::size_t first = 0; width > 0 && first + width <= profile.rows.size(); ++first) {
    const Shift shift = shift_of(profile, first, first + width);
    const auto [entry, is_new] = critical_.try_emplace({shift.freedom, 0.1}, HUGE_VAL);
    if (is_new && shift.freedom > 0) entry->second = t_exceeded_with(0.05, shift.freedom);
    bounds.emplace_back(shift, std::abs(shift.size) + entry->second * std::max(shift.error, 1e-9));
  }
  return bounds;
}

int Judge::launches_for(double size, double noise) const {
  int launches = 3;
  while (launches < 1000 && t_exceeded_with(plain_alarms / tests_ / 2, 2 * launches - 2) * noise *
                                    std::sqrt(2.0 / launches) >
                                size) {
    launches += launches < 20 ? 1 : 10;
  }
  return launches;
}

}  // namespace commgauge
