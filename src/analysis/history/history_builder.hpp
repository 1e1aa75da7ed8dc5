// What the parts of a history share: a figure over the runs that have it, and its events.
#pragma once

#include "analysis/history/change_points.hpp"
#include "analysis/history/history.hpp"

namespace commgauge {

// Noise can date one event so many runs apart in two figures.
inline constexpr std::size_t same_moment = 2;
// Changes of more hosts in one run are told as one.
inline constexpr int most_hosts_told_apart = 3;

struct RunSeries {
  std::vector<std::size_t> runs;
  std::vector<double> figures;  // logarithms of times

  void add(std::size_t run, double figure) {
    const auto place = std::ranges::upper_bound(runs, run);
    figures.insert(figures.begin() + (place - runs.begin()), figure);
    runs.insert(place, run);
  }
};

// The runs in order, and the history that their examinations add to.
class HistoryBuilder {
 public:
  HistoryBuilder(const std::vector<RunDigest>& its_runs, History& its_history);

  // The moves of at least `least_size`, each with its end if it has one. They are copies of
  // `about`.
  [[nodiscard]] std::vector<Event> changes_in(const RunSeries& series, const ChangePoints& points,
                                              const Event& about, double least_size) const;
  // Of a spike, or of a possible step.
  [[nodiscard]] Event event_of(const RunSeries& series, const Move& move, Event about,
                               EventKind kind) const;
  // If the figure has begun to be bad on and off. `chance` is that of finding so in noise alone.
  [[nodiscard]] std::optional<Event> recurring_in(const RunSeries& series, Event about,
                                                  double chance) const;
  // In each of these runs a subject was bad or not. This adds an event for each spell of bad
  // ones, or one for all the spells of a recurring fault.
  void add_episodes(const std::vector<std::size_t>& judged,
                    const std::vector<const Event*>& faults) const;

  // Whether what was measured in these runs still is. A drained host no longer makes a fleet worse.
  [[nodiscard]] bool is_still_measured(const std::vector<std::size_t>& measured) const;
  void cover(const history_subject::Any& subject, const std::vector<std::size_t>& measured,
             double resolution) const;

  const std::vector<RunDigest>& runs;
  History& history;
  double least;  // the threshold, as a logarithm

 private:
  void add_spell(const std::vector<std::size_t>& judged, Spell spell, Event event) const;
  [[nodiscard]] Event recurring_event(const std::vector<std::size_t>& judged,
                                      std::span<const Spell> bout, bool is_over, Event about) const;
  [[nodiscard]] Move dated_by_set_up(const RunSeries& series, Move step, double noise) const;
  [[nodiscard]] std::vector<SetUpDifference> differences_at(
      const std::vector<std::size_t>& measured, std::size_t place) const;

  std::vector<std::size_t> finished_before_;  // how many runs were, for each run and the end
};

// `chance` is that of any false finding among all that each looks at.
void follow_sweeps(const HistoryBuilder& builder, double chance);
void follow_links(const HistoryBuilder& builder, double chance);
// After follow_links().
void follow_faults(const HistoryBuilder& builder);

}  // namespace commgauge
