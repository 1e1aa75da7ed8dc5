// Joins the dips of a soak's pairs into events, and files each under what its pairs have in common.
// Its size depends on the cluster, and not on how long the soak runs.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "commgauge/soak.hpp"
#include "measure/runs/timeline/dips.hpp"

namespace commgauge {

struct SoakRank {
  std::string host;
  std::string end;  // its host or, in a soak inside hosts, the same as `endpoint`
  std::string endpoint;
};

class Timeline {
 public:
  // A scheduler's hiccup, and TCP's repeat of one lost packet, are shorter.
  static constexpr double shortest_event_s = 0.3;
  static constexpr std::size_t most_events_of_a_series = 32;
  static constexpr std::size_t most_events = 2000;

  // Dips that are less than `longest_gap_s` apart may be one event.
  Timeline(std::vector<SoakRank> ranks, double longest_gap_s)
      : ranks_(std::move(ranks)), longest_gap_s_(longest_gap_s) {}

  // What rose on a host between two readings. They come before the dips of that time.
  void add_counters(const std::string& host, double from_s, double to_s, const Facts& rises);
  // Round by round.
  void add(std::span<const Dip> dips);
  // It takes an event that is under way as ended.
  [[nodiscard]] std::vector<SoakSeries> finish() &&;

 private:
  using Dips = std::vector<Dip>;
  using Ends = std::vector<std::string>;
  using SecondsByEnd = std::map<std::string, double>;
  struct Rises {
    double from_s;
    double to_s;
    Facts counters;
  };
  struct Tally {
    SoakSeries series;
    double last_end_s = 0;
    SecondsByEnd slow_s;                          // of `many`
    std::map<std::string, std::string> end_of{};  // each endpoint that was slow
  };

  [[nodiscard]] const SoakRank& rank(int index) const {
    return ranks_.at(static_cast<std::size_t>(index));
  }
  [[nodiscard]] Ends ends_of(const Dip& dip) const;
  [[nodiscard]] SecondsByEnd seconds_by_end(const Dips& dips) const;
  [[nodiscard]] Ends likelier_ends(const Dip& dip, const SecondsByEnd& slow_s) const;
  [[nodiscard]] std::vector<Dips> runs_of(const Dips& dips) const;
  [[nodiscard]] std::vector<SoakCounters> counters_during(const Dips& dips,
                                                          const SoakEvent& event) const;
  Dips take_shared(Dips& dips) const;
  void close_open_dips();
  void file_by_end(const Dips& dips);
  void file(SoakPlace place, const Ends& ends, const Dips& dips);
  void count(SoakSeries& series, const Dips& dips, const SoakEvent& event) const;
  void list(SoakSeries& series, const Dips& dips, SoakEvent event);

  std::vector<SoakRank> ranks_;
  double longest_gap_s_;
  Dips open_;
  double open_until_s_ = 0;
  std::map<std::string, std::deque<Rises>> rises_;  // the latest, by host
  std::map<std::pair<SoakPlace, Ends>, Tally> tallies_;
  std::size_t listed_ = 0;
};

}  // namespace commgauge
