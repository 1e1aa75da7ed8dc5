// What the parts of a history share: a figure over the runs that have it, and its events.
#pragma once

#include "analysis/history/change_points.hpp"
#include "analysis/history/history.hpp"

namespace commgauge {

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
  // In each of these runs a subject was bad or not. This adds an event for each stretch of bad
  // ones.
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
