#include "analysis/history/odd_runs.hpp"

#include <algorithm>
#include <cmath>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

// In deviations: what is set aside as a spike, and what makes a run of an episode bad.
constexpr double spike_deviations = 3.5;
constexpr double episode_deviations = 6;
// An episode is erratic if it scatters this many times as widely as the series.
constexpr double erratic_scatter = 3;
// A short episode must be less likely than this among the other odd runs.
constexpr double luck_of_episode = 0.005;
constexpr double luck_allowance = 5;  // times the chance of a false move
constexpr std::size_t longest_lucky_episode = 8;

double median_of(std::span<const double> figures) {
  return median({figures.begin(), figures.end()});
}

std::span<const double> up_to_before(std::size_t most, std::span<const double> figures,
                                     std::size_t index) {
  return figures.first(index).last(std::min(index, most));
}

}  // namespace

double noise_between_neighbours(std::span<const double> figures) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < figures.size(); ++i)
    gaps.push_back(std::abs(figures[i] - figures[i - 1]));
  return std::max(median(std::move(gaps)) * 1.048, quietest_series);
}

bool stands_alone(std::span<const double> figures, std::size_t index, double noise) {
  const double least = spike_deviations * noise;
  const auto before = up_to_before(3, figures, index);
  const auto after =
      figures.subspan(index + 1).first(std::min<std::size_t>(figures.size() - index - 1, 3));
  double direction = 0;
  for (const auto side : {before, after}) {
    if (side.empty()) continue;
    const double neighbour = side.data() == before.data() ? side.back() : side.front();
    if (std::abs(figures[index] - neighbour) < least / 2) return false;
    const double gap = figures[index] - median_of(side);
    if (std::abs(gap) < least || gap * direction < 0 || (figures[index] - neighbour) / gap < 0.5)
      return false;
    direction = gap;
  }
  return true;
}

double share_of_bad_nights(std::span<const double> figures, double least) {
  const double noise = noise_between_neighbours(figures);
  double count = 0;
  for (std::size_t i = 1; i < figures.size(); ++i)
    count += figures[i] - figures[i - 1] >= least && stands_alone(figures, i, noise) ? 1 : 0;
  return count / real(figures.size());
}

std::vector<double> with_calm_episodes(std::span<const double> figures, double least,
                                       double noise) {
  std::vector<double> calm(figures.begin(), figures.end());
  for (std::size_t first = 3; first < calm.size(); ++first) {
    const double bad =
        median_of(up_to_before(7, calm, first)) + std::max(2 * least, episode_deviations * noise);
    std::size_t last = first;
    while (last < calm.size() && calm[last] >= bad) ++last;
    if (last - first < 2) continue;
    const auto episode = std::span(calm).first(last).subspan(first);
    const double scatter = noise_between_neighbours(episode);
    // One that only climbs is a drift.
    if (scatter < erratic_scatter * noise ||
        (episode.size() > 4 && std::ranges::is_sorted(episode)))
      continue;
    const double level = median_of(episode);
    for (double& figure : episode) figure = level + (figure - level) * noise / scatter;
    first = last - 1;
  }
  return calm;
}

bool could_be_luck(std::span<const double> figures, const Episode& episode, const Odds& odds) {
  const auto goes_as_far = [&](std::size_t i) {
    return (figures[i] - episode.usual) / (episode.level - episode.usual) > 0.5;
  };
  const std::size_t length = episode.last - episode.first;
  // One that ends the series had few places to start.
  const bool is_last = episode.last == figures.size() && length > 2;

  double excursions = 0;
  for (std::size_t first = 0, last = 0; first < figures.size(); first = last) {
    while (last < figures.size() && goes_as_far(last) == goes_as_far(first)) ++last;
    if (goes_as_far(first) && (last < episode.first || first > episode.last)) ++excursions;
  }
  const double share = std::max(excursions / real(figures.size() - length), odds.bad_night);
  return length <= longest_lucky_episode &&
         (is_last ? 1 : real(figures.size())) * std::pow(share, real(length)) >
             std::min(luck_of_episode, luck_allowance * odds.false_move);
}

}  // namespace commgauge
