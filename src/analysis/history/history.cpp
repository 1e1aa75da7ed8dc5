#include "analysis/history/history_builder.hpp"
#include "analysis/history/joining.hpp"
#include "commgauge/error.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Bonferroni's bound on any false finding in normal noise. The threshold keeps the rate far lower.
constexpr double false_findings = 0.025;

std::vector<RunDigest> chosen_in_order(std::vector<RunDigest> runs, const HistoryOptions& options,
                                       std::vector<RunStamp>& before_since) {
  std::vector<RunStamp> stamps;
  for (const RunDigest& run : runs) {
    // The rows of a spreadsheet may be in any order.
    if (!run.unread_time.empty())
      throw InputError(fmt::format(
          "{}: the runs cannot be put in order, because the column 'started' holds '{}'; "
          "write times as 2026-01-05 02:00, or remove the column",
          run.stamp.name, run.unread_time));
    stamps.push_back(run.stamp);
  }
  std::vector<RunDigest> chosen;
  for (const std::size_t index : order_of(stamps)) {
    if (options.since_s && !stamps[index].time_s)
      throw InputError(
          fmt::format("--since needs the time of each run, and {} has none; use --last N instead",
                      stamps[index].name));
    if (stamps[index].time_s >= options.since_s) {
      chosen.push_back(std::move(runs[index]));
    } else {
      before_since.push_back(stamps[index]);
    }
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
    const bool is_old = entry.status == CoverageStatus::untested && !runs.empty() &&
                        is_before({entry.subject, seconds_of(entry.started)}, runs.back().stamp);
    const CoverageStatus status = is_old ? CoverageStatus::partial : entry.status;
    history.coverage.push_back({status, HistoryCoverage::UnreadInput{std::move(entry)}});
  }
  for (const RunDigest& run : runs) {
    if (run.is_finished) continue;
    const bool is_latest = &run == &runs.back();
    history.coverage.push_back({is_latest ? CoverageStatus::untested : CoverageStatus::partial,
                                HistoryCoverage::UnfinishedRun{run.stamp.name, is_latest}});
  }
}

// What the latest run leaves open, though those before it did not.
void cover_latest(const std::vector<RunDigest>& runs, History& history) {
  for (const Event& event : history.changes) {
    if (event.is_lost)
      history.coverage.push_back(
          {CoverageStatus::untested, HistoryCoverage::LostWhileSlower{event.subject}});
  }
  const auto has_verdict = [](const RunDigest& run) { return !run.no_verdict; };
  if (runs.empty() || !runs.back().is_finished) return;
  const auto is_sound = [](const RunDigest& run) { return !run.no_verdict && !run.worst_fault; };
  if (runs.back().worst_fault && runs.front().no_verdict && std::ranges::none_of(runs, is_sound))
    history.coverage.push_back(
        {CoverageStatus::untested, HistoryCoverage::FaultOfUnknownAge{runs.front().stamp.name}});
  const auto recent = std::span(runs).last(std::min<std::size_t>(runs.size(), 7));
  if (const auto& why = runs.back().no_verdict;
      why && 2 * std::ranges::count_if(recent, has_verdict) > std::ssize(recent))
    history.coverage.push_back({CoverageStatus::untested, HistoryCoverage::LatestWithoutVerdict{
                                                              runs.back().stamp.name, *why}});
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
  const bool recurs = std::ranges::any_of(history.changes, [](const Event& event) {
    return event.is_current && event.kind == EventKind::recurring;
  });
  history.basis = recurs                                   ? HistoryBasis::recurring_fault
                  : history.verdict == Trend::slower       ? HistoryBasis::worse
                  : is_last_bad                            ? HistoryBasis::latest_run_bad
                  : !history.undecided.empty()             ? HistoryBasis::could_be_noise
                  : history.runs.size() < least_runs       ? HistoryBasis::too_few_runs
                  : history.verdict == Trend::inconclusive ? HistoryBasis::not_all_followed
                                                           : HistoryBasis::no_worse;
}

// Taking a faulty host out of the runs does not make the fleet worse, but it is no all-clear.
void cover_absent_hosts(History& history) {
  for (const HostHistory& host : history.hosts) {
    if (!host.is_absent_with_fault) continue;
    history.coverage.push_back(
        {CoverageStatus::untested,
         HistoryCoverage::FaultyHostAbsent{host.host, history.runs[host.visits.back().run].name}});
    if (history.basis != HistoryBasis::no_worse) continue;
    history.verdict = Trend::inconclusive;
    history.basis = HistoryBasis::faulty_host_absent;
  }
}

}  // namespace

History history_of(std::vector<RunDigest> runs, std::vector<Coverage> unread,
                   const HistoryOptions& options) {
  History history{.threshold = options.threshold};
  runs = chosen_in_order(std::move(runs), options, history.before_since);
  for (const RunDigest& run : runs) history.runs.push_back(run.stamp);
  const auto any_has = [&](auto member) {
    return std::ranges::any_of(runs, [&](const RunDigest& run) { return !(run.*member).empty(); });
  };
  const double chance =
      false_findings / (any_has(&RunDigest::sweeps) && any_has(&RunDigest::levels) ? 2 : 1);
  const HistoryBuilder builder(runs, history);
  follow_sweeps(builder, chance);
  follow_links(builder, chance);
  follow_faults(builder);
  std::erase_if(history.undecided, [](const Event& event) { return !event.is_current; });
  for (std::vector<Event>* events : {&history.changes, &history.outliers, &history.undecided})
    std::ranges::stable_sort(
        *events, {}, [](const Event& event) { return std::pair(event.run, event.hosts.empty()); });
  if (!runs.empty() && std::ranges::all_of(history.coverage, [](const HistoryCoverage& entry) {
        return entry.status == CoverageStatus::absent;
      }))
    history.coverage.push_back({CoverageStatus::untested, HistoryCoverage::NothingFollowed{}});
  cover_losses(runs, std::move(unread), history);
  cover_latest(runs, history);
  join_events(runs, history);
  conclude(history);
  cover_absent_hosts(history);
  if (history.verdict != Trend::slower && !runs.empty())
    history.latest_fault = runs.back().worst_fault;
  return history;
}

}  // namespace commgauge
