// What each run's own diagnosis found: hosts, pairs and fabrics at fault, and operations that
// failed.
#include <list>

#include "analysis/history/history_builder.hpp"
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

// A visit for each run, with the worst that any of its endpoints showed.
void join_visits(HostHistory& host, const Judgements& judged) {
  std::map<std::size_t, HostHistory::Visit> visits;
  for (const HostHistory::Visit& visit : host.visits) {
    HostHistory::Visit& kept = visits.try_emplace(visit.run, visit).first->second;
    kept.time_ratio = std::max(kept.time_ratio, visit.time_ratio);
  }
  for (std::size_t i = 0; i < judged.runs.size(); ++i) {
    const Event* const fault = judged.faults[i];
    visits.try_emplace(judged.runs[i], HostHistory::Visit{judged.runs[i]}).first->second.is_blamed =
        fault != nullptr;
    if (fault == nullptr) continue;
    ++host.runs_blamed;
    host.last_fault = std::get<history_subject::Diagnosed>(fault->subject).fault;
    if (i == 0 || judged.faults[i - 1] == nullptr) ++host.episodes;
  }
  host.visits = {};
  for (const auto& [run, visit] : visits) host.visits.push_back(visit);
}

void follow_hosts(const HistoryBuilder& builder) {
  std::list<Event> faults;
  std::map<std::string_view, Judgements> judged;
  for (std::size_t run = 0; run < builder.runs.size(); ++run) {
    for (const Blame& blame : builder.runs[run].blamed) {
      faults.push_back(diagnosed_event(blame.found, {blame.host.str()}));
      judged[blame.host.view()].add(run, &faults.back());
    }
    for (const Label host : builder.runs[run].cleared) judged[host.view()].add(run, nullptr);
  }
  std::map<std::string, HostHistory> hosts;
  for (HostHistory& host : builder.history.hosts) hosts[std::string(host.host)] = std::move(host);
  for (const auto& [name, judgements] : judged) hosts[std::string(name)].host = name;
  builder.history.hosts.clear();
  for (auto& [name, host] : hosts) {
    const Judgements& own = judged[Label(name).view()];
    builder.add_episodes(own.runs, own.faults);
    join_visits(host, own);
    const bool is_blamed = !own.faults.empty() && own.faults.back() != nullptr;
    if (is_blamed) host.sinking_ratio.reset();
    host.state = is_blamed            ? HostState::at_fault
                 : host.episodes > 1  ? HostState::recurring
                 : host.sinking_ratio ? HostState::sinking
                 : host.episodes == 1 ? HostState::recovered
                                      : HostState::fine;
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
