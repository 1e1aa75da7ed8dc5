#include "measure/runs/timeline/timeline.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "results/numbers.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr double stall_share = 0.03;
// Dips that go on for longer are filed in pieces, which their series joins again.
constexpr double longest_open_s = 20;
// It outlasts the delay before a round is judged, and `longest_open_s`.
constexpr double counters_kept_s = 60;
constexpr std::size_t most_pairs_listed = 6;
constexpr std::size_t most_counters_listed = 12;

double to_hundredths(double seconds) { return std::round(seconds * 100) / 100; }

// The time in which at least one of them went on. They are in the order of their starts.
double seconds_covered(const std::vector<Dip>& dips) {
  double covered_s = 0;
  double until_s = 0;
  for (const Dip& dip : dips) {
    covered_s += std::max(dip.end_s - std::max(until_s, dip.start_s), 0.0);
    until_s = std::max(until_s, dip.end_s);
  }
  return covered_s;
}

SoakEvent event_of(const std::vector<Dip>& dips) {
  double slow_s = 0;
  double kept_s = 0;
  for (const Dip& dip : dips) {
    slow_s += dip.duration_s();
    kept_s += dip.duration_s() * dip.share;
  }
  const double start_s = dips.front().start_s;
  return {start_s, std::ranges::max(dips, {}, &Dip::end_s).end_s - start_s, kept_s / slow_s};
}

}  // namespace

void Timeline::add_counters(const std::string& host, double from_s, double to_s,
                            const Facts& rises) {
  std::deque<Rises>& kept = rises_[host];
  kept.push_back({from_s, to_s, rises});
  while (kept.front().to_s < from_s - counters_kept_s) kept.pop_front();
}

void Timeline::add(std::span<const Dip> dips) {
  Dips in_order(dips.begin(), dips.end());
  std::ranges::sort(in_order, {}, &Dip::start_s);
  for (const Dip& dip : in_order) {
    if (dip.src < 0) {
      file(SoakPlace::no_pair, {}, {dip});
      continue;
    }
    const bool is_long = !open_.empty() && dip.start_s > open_.front().start_s + longest_open_s &&
                         dip.start_s >= open_until_s_;
    if (is_long || dip.start_s > open_until_s_ + longest_gap_s_) close_open_dips();
    open_.push_back(dip);
    open_until_s_ = std::max(open_until_s_, dip.end_s);
  }
}

Timeline::Ends Timeline::ends_of(const Dip& dip) const {
  Ends ends{rank(dip.src).end, rank(dip.dst).end};
  std::ranges::sort(ends, natural_less);
  return ends;
}

Timeline::SecondsByEnd Timeline::seconds_by_end(const Dips& dips) const {
  SecondsByEnd slow_s;
  for (const Dip& dip : dips) {
    for (const std::string& end : ends_of(dip)) slow_s[end] += dip.duration_s();
  }
  return slow_s;
}

// The end that did not run, or else the one that was slow for longer. Both, if nothing tells.
Timeline::Ends Timeline::likelier_ends(const Dip& dip, const SecondsByEnd& slow_s) const {
  if (dip.is_src_starved != dip.is_dst_starved)
    return {rank(dip.is_src_starved ? dip.src : dip.dst).end};
  Ends ends = ends_of(dip);
  const double lead_s = slow_s.at(ends[0]) - slow_s.at(ends[1]);
  return lead_s == 0 ? ends : Ends{ends[lead_s > 0 ? 0 : 1]};
}

std::vector<Timeline::Dips> Timeline::runs_of(const Dips& dips) const {
  std::vector<Dips> runs;
  double until_s = 0;
  for (const Dip& dip : dips) {
    if (runs.empty() || dip.start_s > until_s + longest_gap_s_) runs.emplace_back();
    runs.back().push_back(dip);
    until_s = std::max(until_s, dip.end_s);
  }
  return runs;
}

// Takes out the dips at and around the times at which different pairs of ends were slow together.
Timeline::Dips Timeline::take_shared(Dips& dips) const {
  std::vector<std::pair<double, double>> together;
  for (const Dip* longest = &dips.front(); const Dip& dip : dips) {
    const double both_until_s = std::min(dip.end_s, longest->end_s);
    if (both_until_s - dip.start_s > shortest_event_s / 3 && ends_of(dip) != ends_of(*longest))
      together.emplace_back(dip.start_s, both_until_s);
    if (dip.end_s > longest->end_s) longest = &dip;
  }
  Dips shared;
  auto next = together.begin();
  std::erase_if(dips, [&](const Dip& dip) {
    while (next != together.end() && next->second + longest_gap_s_ < dip.start_s) ++next;
    if (next == together.end() || dip.end_s + longest_gap_s_ < next->first) return false;
    shared.push_back(dip);
    return true;
  });
  return shared;
}

void Timeline::close_open_dips() {
  Dips dips = std::exchange(open_, {});
  if (dips.empty()) return;
  std::ranges::stable_sort(dips, {}, &Dip::start_s);
  for (const Dips& run : runs_of(take_shared(dips))) file(SoakPlace::many, {}, run);
  file_by_end(dips);
}

void Timeline::file_by_end(const Dips& dips) {
  const SecondsByEnd slow_s = seconds_by_end(dips);
  std::map<Ends, Dips> by_end;
  for (const Dip& dip : dips) by_end[likelier_ends(dip, slow_s)].push_back(dip);
  for (const auto& [ends, own] : by_end) {
    for (const Dips& run : runs_of(own)) {
      // A moment with a second partner is too little to go by.
      std::map<Ends, Dips> by_pair;
      for (const Dip& dip : run) by_pair[ends_of(dip)].push_back(dip);
      const auto longest = std::ranges::max_element(
          by_pair, {}, [](const auto& entry) { return seconds_covered(entry.second); });
      const bool is_shown =
          seconds_covered(run) - seconds_covered(longest->second) > shortest_event_s / 3 ||
          longest->second.front().is_src_starved != longest->second.front().is_dst_starved;
      if (ends.size() == 1 && is_shown) {
        file(SoakPlace::end, ends, run);
      } else {
        file(SoakPlace::pair, longest->first, run);
      }
    }
  }
}

void Timeline::file(SoakPlace place, const Ends& ends, const Dips& dips) {
  const double covered_s = seconds_covered(dips);
  if (covered_s < shortest_event_s) return;
  Tally& tally = tallies_[{place, ends}];
  SoakSeries& series = tally.series;
  series.place = place;
  series.ends = ends;
  SoakEvent event = event_of(dips);
  series.total_s += event.duration_s;
  series.lost_s += covered_s * (1 - event.share);
  if (place != SoakPlace::no_pair) {
    const SecondsByEnd slow_s = seconds_by_end(dips);
    for (const Dip& dip : dips) {
      for (const int one : {dip.src, dip.dst}) tally.end_of[rank(one).endpoint] = rank(one).end;
      if (place != SoakPlace::many) continue;
      for (const std::string& end : likelier_ends(dip, slow_s))
        tally.slow_s[end] += dip.duration_s();
    }
  }
  const bool goes_on = series.count > 0 && event.start_s < tally.last_end_s + longest_gap_s_;
  tally.last_end_s = std::max(tally.last_end_s, event.start_s + event.duration_s);
  if (!goes_on) count(series, dips, event);
  series.longest_s = std::max(series.longest_s, tally.last_end_s - series.last_s);
  if (!goes_on) return list(series, dips, std::move(event));
  if (!series.events.empty() && series.events.back().start_s == series.last_s)
    series.events.back().duration_s = tally.last_end_s - series.last_s;
}

void Timeline::count(SoakSeries& series, const Dips& dips, const SoakEvent& event) const {
  if (series.count++ == 0) series.first_s = event.start_s;
  series.last_s = event.start_s;
  Dips starved;
  std::array<std::uint32_t, 2> steps{};
  for (const Dip& dip : dips) {
    if (dip.is_src_starved || dip.is_dst_starved) starved.push_back(dip);
    if (!series.ends.empty()) steps.at(rank(dip.src).end == series.ends[0] ? 0 : 1) += dip.steps;
  }
  if (2 * seconds_covered(starved) > seconds_covered(dips)) ++series.starved;
  if (event.share < stall_share) ++series.stalls;
  // An outage halts whichever step is under way, so one slow step shows no direction.
  if (event.share < stall_share || steps[0] + steps[1] < 3) return;
  if (4 * steps[0] > steps[1]) ++series.sending;
  if (4 * steps[1] > steps[0]) ++series.receiving;
}

std::vector<SoakCounters> Timeline::counters_during(const Dips& dips,
                                                    const SoakEvent& event) const {
  std::map<std::string, double> slow_s;
  for (const Dip& dip : dips) {
    for (const int one : {dip.src, dip.dst}) slow_s[rank(one).host] += dip.duration_s();
  }
  std::vector<std::pair<std::string, double>> hosts(slow_s.begin(), slow_s.end());
  std::ranges::stable_sort(hosts, std::greater(), &decltype(hosts)::value_type::second);
  std::vector<SoakCounters> counters;
  std::size_t listed = 0;
  for (const auto& [host, seconds] : hosts) {
    const auto found = rises_.find(host);
    if (found == rises_.end() || listed >= most_counters_listed) continue;
    std::map<std::string, std::uint64_t> sums;
    for (const Rises& rises : found->second) {
      if (rises.to_s < event.start_s || rises.from_s > event.start_s + event.duration_s) continue;
      for (const auto& [name, rise] : rises.counters)
        sums[name] += number_in<std::uint64_t>(rise).value_or(0);
    }
    if (!sums.empty()) counters.push_back({.host = host});
    for (const auto& [name, sum] : sums) counters.back().rises[name] = std::to_string(sum);
    listed += sums.size();
  }
  return counters;
}

void Timeline::list(SoakSeries& series, const Dips& dips, SoakEvent event) {
  std::vector<SoakEvent>& events = series.events;
  if (events.size() == most_events_of_a_series || listed_ == most_events) {
    if (events.size() < 2) return;
    events.erase(events.begin() + std::ssize(events) / 2);
    --listed_;
  }
  if (series.place != SoakPlace::no_pair) {
    event.counters = counters_during(dips, event);
    for (const Dip& dip : dips) {
      const SoakPair pair{rank(dip.src).endpoint, rank(dip.dst).endpoint};
      if (event.pairs.size() < most_pairs_listed && std::ranges::count(event.pairs, pair) == 0)
        event.pairs.push_back(pair);
    }
  }
  events.push_back(std::move(event));
  ++listed_;
}

std::vector<SoakSeries> Timeline::finish() && {
  close_open_dips();
  std::vector<SoakSeries> all;
  for (auto& [key, tally] : tallies_) {
    SoakSeries& series = all.emplace_back(std::move(tally.series));
    double most_s = 0;
    for (const auto& [end, slow_s] : tally.slow_s) most_s = std::max(most_s, slow_s);
    for (const auto& [end, slow_s] : tally.slow_s) {
      if (4 * slow_s >= most_s) series.ends.push_back(end);
    }
    std::ranges::sort(series.ends, natural_less);
    for (const auto& [endpoint, end] : tally.end_of) {
      if (std::ranges::binary_search(series.ends, end, natural_less))
        series.endpoints.push_back(endpoint);
    }
    std::ranges::sort(series.endpoints, natural_less);
    for (double* time_s :
         {&series.total_s, &series.lost_s, &series.longest_s, &series.first_s, &series.last_s})
      *time_s = to_hundredths(*time_s);
    for (SoakEvent& event : series.events) {
      event.start_s = to_hundredths(event.start_s);
      event.duration_s = to_hundredths(event.duration_s);
      event.share = rounded_to(event.share, 2);
    }
  }
  return all;
}

}  // namespace commgauge
