#include "analysis/history/history_builder.hpp"

#include <cmath>

#include "analysis/history/bad_nights.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// When a good episode that is shorter ends, nothing has become worse.
constexpr std::size_t runs_to_become_usual = 7;
// What this many runs in a row lack was left out on purpose.
constexpr std::size_t runs_to_be_dropped = 3;
// An update in the next run or the one before dates a step, unless the figures speak against that
// by more than this logarithm of their likelihood.
constexpr double odds_of_an_update = 3;

// The last, with the median ratio of those like it. Good runs are null.
Event typical_fault_of(std::span<const Event* const> faults) {
  Event typical = *faults.back();
  std::vector<double> ratios;
  for (const Event* fault : faults) {
    if (fault != nullptr && fault->time_ratio && fault->op == typical.op)
      ratios.push_back(*fault->time_ratio);
  }
  if (typical.time_ratio) typical.time_ratio = median(std::move(ratios));
  return typical;
}

}  // namespace

HistoryBuilder::HistoryBuilder(const std::vector<RunDigest>& its_runs, History& its_history)
    : runs(its_runs),
      history(its_history),
      least(std::log1p(its_history.threshold)),
      finished_before_{0} {
  for (const RunDigest& run : runs)
    finished_before_.push_back(finished_before_.back() + (run.is_finished ? 1 : 0));
}

// Prolog runs come to a host only now and then.
bool HistoryBuilder::is_still_measured(const std::vector<std::size_t>& measured) const {
  const auto missed = [&](std::size_t one, std::size_t next) {
    return finished_before_[next] - finished_before_[one + 1];
  };
  std::size_t longest = 0;
  for (std::size_t i = 1; i < measured.size(); ++i)
    longest = std::max(longest, missed(measured[i - 1], measured[i]));
  return missed(measured.back(), runs.size()) <= 2 * longest;
}

// What differs in every run, as the hosts of a prolog do, explains nothing.
std::vector<SetUpDifference> HistoryBuilder::differences_at(
    const std::vector<std::size_t>& measured, std::size_t place) const {
  const auto into = [&](std::size_t i) {
    return i == 0 || i >= measured.size()
               ? std::vector<SetUpDifference>()
               : differences_between(runs[measured[i - 1]].set_up, runs[measured[i]].set_up);
  };
  std::vector<SetUpDifference> differences = into(place);
  const std::array around{into(place - 1), into(place + 1)};
  std::erase_if(differences, [&](const SetUpDifference& difference) {
    const auto differs = [&](const std::vector<SetUpDifference>& others) {
      return std::ranges::count(others, difference.item, &SetUpDifference::item) > 0;
    };
    return difference.item.kind == SetUpItem::Kind::hosts ? std::ranges::any_of(around, differs)
                                                          : std::ranges::all_of(around, differs);
  });
  return differences;
}

// The run beside a step may fit both levels, or be worse than both.
Move HistoryBuilder::dated_by_set_up(const RunSeries& series, Move step, double noise) const {
  if (step.is_drift() || !differences_at(series.runs, step.at).empty()) return step;
  const auto before = std::span(series.figures).first(step.at).subspan(step.from);
  const double middle = median({before.begin(), before.end()}) + step.size / 2;
  for (const std::size_t at : {step.at + 1, step.at - 1}) {
    if (at <= step.from || at + 2 > step.to) continue;
    const double beyond = (series.figures[std::min(at, step.at)] - middle) / step.size;
    const bool is_open =
        std::abs(beyond) * std::pow(step.size / noise, 2) < odds_of_an_update ||
        (at > step.at && (beyond - 0.5) * std::abs(step.size) > odds_of_an_update * noise);
    if (!is_open || differences_at(series.runs, at).empty()) continue;
    step.at = step.until = at;
    break;
  }
  return step;
}

Event HistoryBuilder::event_of(const RunSeries& series, const Move& move, Event about,
                               EventKind kind) const {
  about.kind = kind;
  about.run = series.runs[move.at];
  about.until = series.runs[move.until];
  about.time_ratio = std::exp(move.size);
  about.is_gradual = move.is_drift() || move.fits_a_slope;
  about.is_current = move.size > 0 &&
                     (move.to == series.runs.size() || kind != EventKind::outlier) &&
                     is_still_measured(series.runs);
  if (kind != EventKind::drift) about.differences = differences_at(series.runs, move.at);
  return about;
}

std::vector<Event> HistoryBuilder::changes_in(const RunSeries& series, const ChangePoints& points,
                                              const Event& about, double least_size) const {
  struct Open {
    std::size_t event;
    double level_before;
    const Move* move;
  };
  std::vector<Event> events;
  std::vector<Open> open;
  double level = 0;
  std::vector<Move> moves;
  for (const Move& move : points.moves)
    moves.push_back(dated_by_set_up(series, move, points.noise));
  for (const Move& move : moves) {
    const double before = std::exchange(level, level + move.size);
    const auto is_undone = [&](const Open& one) {
      const double left = (level - one.level_before) * (one.move->size > 0 ? 1 : -1);
      return one.move->size * move.size < 0 &&
             left < std::min(std::abs(one.move->size) / 2,
                             std::max(least, 2 * std::hypot(one.move->error(), move.error())));
    };
    bool recovers = false;
    bool ends_good_episode = false;
    for (; !open.empty() && is_undone(open.back()); open.pop_back()) {
      const Open& ended = open.back();
      if (ended.move->size > 0) events[ended.event].recovered = series.runs[move.until];
      recovers = recovers || ended.move->size > 0;
      ends_good_episode = ended.move->size < 0 && move.at - ended.move->at < runs_to_become_usual &&
                          level - ended.level_before < least_size;
      events[ended.event].is_current = false;
    }
    if (std::abs(move.size) < least_size && !recovers) continue;
    Event& event = events.emplace_back(
        event_of(series, move, about, move.is_drift() ? EventKind::drift : EventKind::step));
    if (recovers) event.kind = EventKind::recovery;
    event.is_current = move.size > 0 && !ends_good_episode;
    if (!recovers && !ends_good_episode) open.push_back({events.size() - 1, before, &move});
  }
  const bool is_measured = is_still_measured(series.runs);
  for (const auto& [index, level_before, move] : open) {
    Event& event = events[index];
    if (!event.is_current) continue;
    if (move != &moves.back()) event.time_ratio_now = std::exp(level - level_before);
    event.is_current = is_measured;
    event.is_lost = !is_measured && runs.size() - series.runs.back() <= runs_to_be_dropped;
  }
  return events;
}

void HistoryBuilder::add_spell(const std::vector<std::size_t>& judged, Spell spell,
                               Event event) const {
  const auto [first, last] = spell;
  const bool is_single = last - first == 1;
  // What was bad from the start has not changed.
  if (first == 0 && (!is_single || last == judged.size())) return;
  event.kind = is_single ? EventKind::outlier : EventKind::fault;
  event.run = event.until = judged[first];
  event.is_current = last == judged.size() && is_still_measured(judged);
  event.differences = differences_at(judged, first);
  if (last < judged.size() && !is_single) event.recovered = judged[last];
  // The figures of its links have said it already.
  const auto covers = [&](const Event& other) {
    const bool is_alike =
        event.hosts.empty()
            ? other.hosts.empty() && other.op == event.op && other.time_ratio && event.time_ratio
            : std::ranges::count(other.hosts, event.hosts[0]) > 0 &&
                  ((other.time_ratio && event.time_ratio) || other.hosts == event.hosts);
    const std::size_t end =
        other.kind == EventKind::outlier ? other.run + 1 : other.recovered.value_or(SIZE_MAX);
    const bool is_then =
        is_single ? other.run == event.run : other.run <= judged[spell.last - 1] && end > event.run;
    return is_alike && other.is_worse() && is_then && (other.is_current || !event.is_current);
  };
  std::vector<Event>& list = is_single ? history.outliers : history.changes;
  if (std::ranges::none_of(list, covers)) list.push_back(std::move(event));
}

Event HistoryBuilder::recurring_event(const std::vector<std::size_t>& judged,
                                      std::span<const Spell> bout, bool is_over,
                                      Event about) const {
  const std::size_t first = bout.front().first;
  const std::size_t last = bout.back().last;
  about.kind = EventKind::recurring;
  about.run = judged[first];
  about.until = judged[last - 1];
  about.is_current = !is_over && is_still_measured(judged);
  about.differences = differences_at(judged, first);
  about.judged_runs = (is_over ? last : judged.size()) - first;
  if (is_over) about.recovered = judged[last];
  for (const Spell& spell : bout) {
    about.spells.push_back(
        {judged[spell.first], spell.last < judged.size() ? judged[spell.last] : runs.size()});
    about.bad_runs += spell.last - spell.first;
  }
  return about;
}

std::optional<Event> HistoryBuilder::recurring_in(const RunSeries& series, Event about,
                                                  double chance) const {
  const std::optional<BadNights> nights = recurring_bad_nights(series.figures, least, chance);
  if (!nights) return std::nullopt;
  about.time_ratio = std::exp(nights->size);
  return recurring_event(series.runs, nights->spells, false, std::move(about));
}

void HistoryBuilder::add_episodes(const std::vector<std::size_t>& judged,
                                  const std::vector<const Event*>& faults) const {
  const std::vector<Spell> spells = spells_in(std::vector<bool>(faults.begin(), faults.end()));
  for (const std::span bout : bouts_of(spells)) {
    if (is_recurring(bout)) {
      const bool is_over = bout.back() != spells.back() || has_stopped(bout, judged.size());
      const auto own = std::span(faults).first(bout.back().last).subspan(bout.front().first);
      history.changes.push_back(recurring_event(judged, bout, is_over, typical_fault_of(own)));
      continue;
    }
    for (const Spell& spell : bout) add_spell(judged, spell, *faults[spell.first]);
  }
}

void HistoryBuilder::cover(const history_subject::Any& subject,
                           const std::vector<std::size_t>& measured, double resolution) const {
  std::vector<HistoryCoverage>& coverage = history.coverage;
  if (measured.size() < least_runs) {
    coverage.push_back({CoverageStatus::absent, HistoryCoverage::TooFewRuns{subject}});
  } else if (!is_still_measured(measured)) {
    coverage.push_back({CoverageStatus::absent, HistoryCoverage::NoLongerMeasured{
                                                    subject, runs[measured.back()].stamp.name}});
  } else if (resolution > std::log1p(2 * history.threshold)) {
    const auto least_step =
        resolution > std::log(10) ? std::nullopt : std::optional(std::expm1(resolution));
    coverage.push_back({CoverageStatus::partial, HistoryCoverage::TooNoisy{subject, least_step}});
  } else {
    coverage.push_back(
        {CoverageStatus::tested, HistoryCoverage::Followed{subject, measured.size()}});
  }
}

}  // namespace commgauge
