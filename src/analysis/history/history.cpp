#include <cmath>

#include "analysis/history/series.hpp"
#include "commgauge/error.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Bonferroni's bound on any false finding in normal noise. The threshold keeps the rate far lower.
constexpr double false_findings = 0.025;

std::vector<RunDigest> chosen_in_order(std::vector<RunDigest> runs, const HistoryOptions& options) {
  std::vector<RunStamp> stamps;
  for (const RunDigest& run : runs) {
    // The rows of a spreadsheet may be in any order.
    if (!run.unread_time.empty())
      throw InputError(
          fmt::format("{}: started is '{}', which gives no order; write it as 2026-01-05 02:00, or "
                      "remove the column",
                      run.stamp.name, run.unread_time));
    stamps.push_back(run.stamp);
  }
  std::vector<RunDigest> chosen;
  for (const std::size_t index : order_of(stamps)) {
    if (options.since_s && !stamps[index].time_s)
      throw InputError(fmt::format("--since: {} does not say when it ran; give --last N instead",
                                   stamps[index].name));
    if (stamps[index].time_s >= options.since_s) chosen.push_back(std::move(runs[index]));
  }
  if (options.last < chosen.size() && options.last)
    chosen.erase(chosen.begin(), chosen.end() - static_cast<std::ptrdiff_t>(*options.last));
  return chosen;
}

// Only what may be the latest run keeps a series from its verdict.
void cover_losses(const std::vector<RunDigest>& runs, std::vector<Coverage> unread,
                  History& history) {
  std::ranges::stable_sort(unread, natural_less, &Coverage::subject);
  for (Coverage& entry : unread) {
    if (entry.status == CoverageStatus::untested && !runs.empty() &&
        is_before({entry.subject, seconds_of(entry.started)}, runs.back().stamp))
      entry.status = CoverageStatus::partial;
    history.coverage.push_back(std::move(entry));
  }
  for (const RunDigest& run : runs) {
    if (run.is_finished) continue;
    const bool is_latest = &run == &runs.back();
    history.coverage.push_back(
        {run.stamp.name, is_latest ? CoverageStatus::untested : CoverageStatus::partial,
         is_latest ? "The latest run did not finish." : "The run did not finish."});
  }
}

// What the latest run leaves open, though those before it did not.
void cover_latest(const std::vector<RunDigest>& runs, History& history) {
  for (const Event& event : history.changes) {
    if (event.is_lost)
      history.coverage.push_back(
          {event.subject, CoverageStatus::untested,
           "It was still slower when it was last measured, and the latest run lacks it."});
  }
  const auto has_verdict = [](const RunDigest& run) { return run.unknown.empty(); };
  const auto recent = std::span(runs).last(std::min<std::size_t>(runs.size(), 7));
  if (!runs.empty() && runs.back().is_finished && !has_verdict(runs.back()) &&
      2 * std::ranges::count_if(recent, has_verdict) > std::ssize(recent))
    history.coverage.push_back(
        {runs.back().stamp.name, CoverageStatus::untested, runs.back().unknown});
}

void conclude(History& history) {
  const auto any_current = [](const std::vector<Event>& events) {
    return std::ranges::any_of(events, &Event::is_current);
  };
  const auto is_gain = [](const Event& event) {
    return !event.is_worse() && event.kind != EventKind::recovery;
  };
  const bool is_last_bad = any_current(history.outliers);
  history.verdict = any_current(history.changes) ? Trend::slower
                    : is_last_bad || !history.undecided.empty() || !earns_a_pass(history.coverage)
                        ? Trend::inconclusive
                    : !history.changes.empty() && is_gain(history.changes.back()) ? Trend::faster
                                                                                  : Trend::same;
  history.basis = count_of(history.runs.size(), "run");
  if (!history.runs.empty() && history.runs.front().time_s && history.runs.back().time_s)
    history.basis += fmt::format(" from {} to {} UTC", format_date(*history.runs.front().time_s),
                                 format_date(*history.runs.back().time_s));
  history.basis += fmt::format(", at a threshold of {:g}%. ", 100 * history.threshold);
  history.basis += history.verdict == Trend::slower ? "The latest runs are worse."
                   : is_last_bad ? "The latest run is bad; the next will tell whether that lasts."
                   : !history.undecided.empty()
                       ? "The latest runs look worse, but noise could explain it."
                   : history.runs.size() < least_runs
                       ? fmt::format("It takes {} to show a change; compare takes two.", least_runs)
                   : history.verdict == Trend::inconclusive
                       ? "Not everything could be followed into the latest run."
                       : "The latest runs are no worse than those before.";
}

}  // namespace

History history_of(std::vector<RunDigest> runs, std::vector<Coverage> unread,
                   const HistoryOptions& options) {
  runs = chosen_in_order(std::move(runs), options);
  History history{.threshold = options.threshold};
  for (const RunDigest& run : runs) history.runs.push_back(run.stamp);
  const auto any_has = [&](auto member) {
    return std::ranges::any_of(runs, [&](const RunDigest& run) { return !(run.*member).empty(); });
  };
  const double chance =
      false_findings / (any_has(&RunDigest::sweeps) && any_has(&RunDigest::levels) ? 2 : 1);
  const Chronicle chronicle(runs, history);
  follow_sweeps(chronicle, chance);
  follow_links(chronicle, chance);
  follow_faults(chronicle);
  std::erase_if(history.undecided, [](const Event& event) { return !event.is_current; });
  for (std::vector<Event>* events : {&history.changes, &history.outliers, &history.undecided})
    std::ranges::stable_sort(
        *events, {}, [](const Event& event) { return std::pair(event.run, event.hosts.empty()); });
  if (std::ranges::all_of(history.coverage, [](const Coverage& entry) {
        return entry.status == CoverageStatus::absent;
      }))
    history.coverage.push_back(
        {"the series", CoverageStatus::untested,
         fmt::format("Nothing in the latest run was measured in {} runs.", least_runs)});
  cover_losses(runs, std::move(unread), history);
  cover_latest(runs, history);
  conclude(history);
  if (history.verdict != Trend::slower && !runs.empty() && !runs.back().worst_finding.empty())
    history.basis +=
        fmt::format(" The latest fails its own diagnosis: {}.", runs.back().worst_finding);
  return history;
}

std::string describe_ratio(double time_ratio) {
  const double factor = std::max(time_ratio, 1 / time_ratio);
  return fmt::format("{} {}",
                     factor >= 1.5 ? fmt::format("{:.1f} times", factor)
                                   : fmt::format("{:.0f}%", 100 * (factor - 1)),
                     time_ratio > 1 ? "slower" : "faster");
}

std::string describe(const Event& event) {
  return event.time_ratio ? event.subject + ": " + describe_ratio(*event.time_ratio)
                          : event.subject;
}

}  // namespace commgauge
