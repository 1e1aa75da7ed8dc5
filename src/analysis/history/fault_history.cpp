// What each run's own diagnosis found: hosts, pairs and fabrics at fault, and operations that
// failed.
#include <list>
#include <ranges>

#include "analysis/history/history_builder.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// In each run that judged a subject: what was wrong with it, if anything.
struct Judgements {
  std::vector<std::size_t> runs;
  std::vector<const Event*> faults;

  void add(std::size_t run, const Event* fault) {
    if (!runs.empty() && runs.back() == run) return;
    runs.push_back(run);
    faults.push_back(fault);
  }
};

Event diagnosed_event(const FaultDigest& found, std::vector<std::string> hosts) {
  return {.op = found.metric == Metric::latency ? Operation::latency : Operation::bandwidth,
          .subject = history_subject::Diagnosed{found.fault},
          .hosts = std::move(hosts),
          .time_ratio = found.time_ratio};
}

// A fault that may be the fabric's is a change, but is not held against the host.
bool blames_the_host(const Event* fault) {
  return fault != nullptr &&
         std::get<history_subject::Diagnosed>(fault->subject).fault->blames_hosts;
}

// A visit for each run, with the worst that any of its endpoints showed.
void join_visits(HostHistory& host, const Judgements& judged) {
  std::map<std::size_t, HostHistory::Visit> visits;
  for (const HostHistory::Visit& visit : host.visits) {
    HostHistory::Visit& kept = visits.try_emplace(visit.run, visit).first->second;
    kept.time_ratio = std::max(kept.time_ratio, visit.time_ratio);
    kept.latency_ratio = std::max(kept.latency_ratio, visit.latency_ratio);
  }
  for (std::size_t i = 0; i < judged.runs.size(); ++i) {
    const Event* const fault = judged.faults[i];
    visits.try_emplace(judged.runs[i], HostHistory::Visit{judged.runs[i]}).first->second.is_blamed =
        blames_the_host(fault);
    if (!blames_the_host(fault)) continue;
    ++host.runs_blamed;
    host.last_fault = std::get<history_subject::Diagnosed>(fault->subject).fault;
  }
  host.visits = {};
  for (const auto& [run, visit] : visits) host.visits.push_back(visit);
}

// The logarithm of a host's time over that of its peers.
std::optional<double> figure_of(const HostHistory::Visit& visit, Operation op) {
  const double ratio = op == Operation::latency ? visit.latency_ratio : visit.time_ratio;
  return ratio > 0 ? std::optional(std::log(ratio)) : std::nullopt;
}

// A run without a verdict clears nobody. It still ends a spell if the host's figure, which showed
// the fault, is back with its peers.
Judgements with_good_figures(const HostHistory& host, const Judgements& judged) {
  Judgements all;
  const Event* shown = nullptr;
  for (std::size_t next = 0; const HostHistory::Visit& visit : host.visits) {
    const auto share_left = [&](const Event& fault) -> std::optional<double> {
      const std::optional<double> figure = figure_of(visit, fault.op);
      if (!figure || !fault.time_ratio) return std::nullopt;
      return *figure / std::log(*fault.time_ratio);
    };
    if (next < judged.runs.size() && judged.runs[next] == visit.run) {
      const Event* const fault = judged.faults[next++];
      all.add(visit.run, fault);
      shown = fault != nullptr && share_left(*fault) > 0.5 ? fault : nullptr;
    } else if (shown != nullptr && share_left(*shown).value_or(1) < 0.25) {
      all.add(visit.run, nullptr);
    }
  }
  return all;
}

// A host near the diagnosis's limit is blamed in some runs and cleared in others by noise alone.
// The runs that cleared it count as bad too, where its figures were no better in them.
class Hovering {
 public:
  Hovering(const HostHistory& host, const Judgements& judged, double least)
      : host_(host), judged_(judged), least_(least) {}

  [[nodiscard]] std::vector<const Event*> steady_faults() const {
    const std::vector<const Event*>& faults = judged_.faults;
    std::vector<const Event*> steady = faults;
    std::vector<bool> is_cleared(faults.begin(), faults.end());
    is_cleared.flip();
    const std::vector<Spell> gaps = spells_in(is_cleared);
    for (const Spell& gap : gaps) {
      if (gap.first == 0 && gap.last == faults.size()) break;
      const Event* const fault = faults[gap.first > 0 ? gap.first - 1 : gap.last];
      if (fault->time_ratio && is_no_better(gap, *fault, gaps[0].first == 0 ? gaps[0].last : 0))
        std::ranges::fill(std::span(steady).first(gap.last).subspan(gap.first), fault);
    }
    return steady;
  }

 private:
  // Each run was blamed or cleared for its noise, so a level is taken from so many.
  static constexpr std::size_t runs_for_a_level = 5;
  static constexpr double recovery_deviations = 4;
  // Of the loss in its bad runs: what is left in the cleared runs nearby, and in a gap by itself.
  static constexpr double least_left_nearby = 0.4;
  static constexpr double least_left_in_gap = 0.25;

  [[nodiscard]] std::optional<double> figure_at(std::size_t i, Operation op) const {
    return figure_of(
        *std::ranges::lower_bound(host_.visits, judged_.runs[i], {}, &HostHistory::Visit::run), op);
  }

  [[nodiscard]] bool is_no_better(Spell gap, const Event& fault, std::size_t first_bad) const {
    std::vector<double> all;
    std::vector<double> own;
    // Of the cleared runs and of the bad ones, with their distance from the gap.
    std::array<std::vector<std::pair<std::size_t, double>>, 2> nearby;
    for (std::size_t i = std::min(gap.first, first_bad); i < judged_.runs.size(); ++i) {
      const std::optional<double> figure = figure_at(i, fault.op);
      if (!figure) continue;
      all.push_back(*figure);
      if (gap.holds(i)) own.push_back(*figure);
      const std::size_t distance = gap.holds(i)    ? 0
                                   : i < gap.first ? gap.first - i
                                                   : i + 1 - gap.last;
      nearby.at(judged_.faults[i] == nullptr ? 0 : 1).emplace_back(distance, *figure);
    }
    if (own.empty() || nearby[1].empty()) return false;
    const auto level_of = [&](std::size_t kind, std::size_t runs) {
      std::ranges::sort(nearby.at(kind));
      std::vector<double> figures;
      for (const auto& run : nearby.at(kind) | std::views::take(runs))
        figures.push_back(run.second);
      return median(std::move(figures));
    };
    const double cleared = level_of(0, std::max(own.size(), runs_for_a_level));
    const double bad = level_of(1, runs_for_a_level);
    // A repair shows in the latest runs before it moves their median.
    if (gap.last == judged_.runs.size() && own.size() > 3) own.erase(own.begin(), own.end() - 3);
    // Its figures must show the fault at all, which one that is slow at a single size does not.
    return bad > std::log(fault.time_ratio.value()) / 2 && cleared > least_left_nearby * bad &&
           median(std::move(own)) > least_left_in_gap * bad &&
           bad - cleared < std::max(least_, recovery_deviations * noise_between_neighbours(all));
  }

  const HostHistory& host_;
  const Judgements& judged_;
  double least_;
};

// Its pairs are slow for a fault of the fabric that it lies behind.
bool lies_behind_a_fault(const std::string& host, const RunDigest& run) {
  return std::ranges::any_of(run.shared_faults, [&](const SharedFault& shared) {
    const Fault& fault = *shared.found.fault;
    return fault.kind == FindingKind::group && fault.hosts.size() < run.hosts.size() &&
           std::ranges::count(fault.hosts, host) > 0;
  });
}

void follow_host(const HistoryBuilder& builder, const Judgements& verdicts, HostHistory& host) {
  join_visits(host, verdicts);
  const Judgements judged = with_good_figures(host, verdicts);
  const std::vector<const Event*> steady = Hovering(host, judged, builder.least).steady_faults();
  builder.add_episodes(judged.runs, steady);
  std::vector<Spell> spells = spells_in(std::vector<bool>(steady.begin(), steady.end()));
  std::erase_if(spells, [&](const Spell& spell) {
    return std::ranges::none_of(std::span(steady).first(spell.last).subspan(spell.first),
                                blames_the_host);
  });
  host.episodes = spells.size();
  const bool is_blamed = !verdicts.faults.empty() && blames_the_host(verdicts.faults.back());
  const bool lasts = !spells.empty() && spells.back().last == steady.size();
  const bool recurs = spells.size() > 1 && !has_stopped(bouts_of(spells).back(), steady.size());
  const bool keeps_coming =
      host.recurring_ratio || (recurs && is_recurring(bouts_of(spells).back()));
  // Steps that were fitted to a host that comes and goes mean nothing.
  if (is_blamed || keeps_coming || lies_behind_a_fault(host.host, builder.runs.back()))
    host.sinking_ratio.reset();
  host.is_absent_with_fault =
      (is_blamed || keeps_coming) && host.visits.back().run + 1 < builder.runs.size();
  host.state = is_blamed                                       ? HostState::at_fault
               : keeps_coming                                  ? HostState::recurring
               : host.sinking_ratio && host.has_sunk_gradually ? HostState::sinking
               : host.sinking_ratio || lasts                   ? HostState::slower
               : recurs                                        ? HostState::recurring
               : !spells.empty()                               ? HostState::recovered
                                                               : HostState::fine;
}

void follow_hosts(const HistoryBuilder& builder) {
  std::list<Event> faults;
  std::map<std::string_view, Judgements> judged;
  for (std::size_t run = 0; run < builder.runs.size(); ++run) {
    for (const auto* list : {&builder.runs[run].blamed, &builder.runs[run].doubted}) {
      for (const Blame& blame : *list) {
        faults.push_back(diagnosed_event(blame.found, {blame.host.str()}));
        judged[blame.host.view()].add(run, &faults.back());
      }
    }
    for (const Label host : builder.runs[run].cleared) judged[host.view()].add(run, nullptr);
  }
  std::map<std::string, HostHistory> hosts;
  for (HostHistory& host : builder.history.hosts) hosts[std::string(host.host)] = std::move(host);
  for (const auto& [name, judgements] : judged) hosts[std::string(name)].host = name;
  builder.history.hosts.clear();
  for (auto& [name, host] : hosts) {
    follow_host(builder, judged[Label(name).view()], host);
    builder.history.hosts.push_back(std::move(host));
  }
  std::ranges::sort(builder.history.hosts, [](const HostHistory& a, const HostHistory& b) {
    if (a.state != b.state) return a.state < b.state;
    return a.runs_blamed != b.runs_blamed ? a.runs_blamed > b.runs_blamed
                                          : natural_less(a.host, b.host);
  });
}

void follow_shared_faults(const HistoryBuilder& builder) {
  std::map<SharedFault::Key, std::map<std::size_t, Event>> subjects;
  for (std::size_t run = 0; run < builder.runs.size(); ++run) {
    for (const SharedFault& fault : builder.runs[run].shared_faults)
      subjects[fault.key].try_emplace(run, diagnosed_event(fault.found, fault.key.hosts));
  }
  for (const auto& [key, faults] : subjects) {
    Judgements judged;
    for (std::size_t run = 0; run < builder.runs.size(); ++run) {
      const std::vector<Label>& hosts = builder.runs[run].hosts;
      const auto took_part = [&](std::string_view host) {
        return std::ranges::binary_search(hosts, host, {}, [](Label name) { return name.view(); });
      };
      if (const auto fault = faults.find(run); fault != faults.end()) {
        judged.add(run, &fault->second);
      } else if (!hosts.empty() && std::ranges::all_of(key.hosts, took_part)) {
        judged.add(run, nullptr);
      }
    }
    builder.add_episodes(judged.runs, judged.faults);
  }
}

void follow_operations(const HistoryBuilder& builder) {
  std::list<Event> faults;
  std::map<std::pair<Operation, int>, Judgements> judged;
  for (std::size_t run = 0; run < builder.runs.size(); ++run) {
    for (const Record& failure : builder.runs[run].failures) {
      faults.push_back({.op = failure.op,
                        .subject = history_subject::FailedOperation{failure.op, failure.ranks,
                                                                    failure.status, failure.reason},
                        .min_bytes = failure.bytes,
                        .max_bytes = failure.bytes});
      judged[{failure.op, failure.ranks}].add(run, &faults.back());
    }
    for (const SweepDigest& sweep : builder.runs[run].sweeps)
      judged[{sweep.example.op, sweep.example.ranks}].add(run, nullptr);
  }
  for (const auto& [subject, own] : judged) {
    builder.add_episodes(own.runs, own.faults);
    if (std::ranges::count(own.faults, nullptr) == 0 && builder.is_still_measured(own.runs))
      builder.history.coverage.push_back(
          {CoverageStatus::untested, HistoryCoverage::NeverWorked{own.faults.back()->subject}});
  }
}

}  // namespace

void follow_faults(const HistoryBuilder& builder) {
  follow_hosts(builder);
  follow_shared_faults(builder);
  follow_operations(builder);
}

}  // namespace commgauge
