// What each run's own diagnosis found: hosts, pairs and fabrics at fault, and operations that
// failed.
#include <list>

#include "analysis/history/series.hpp"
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

Operation operation_of(Metric metric) {
  return metric == Metric::latency ? Operation::latency : Operation::bandwidth;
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
    host.reason = fault->subject;
    if (i == 0 || judged.faults[i - 1] == nullptr) ++host.spells;
  }
  host.visits = {};
  for (const auto& [run, visit] : visits) host.visits.push_back(visit);
}

void follow_hosts(const Chronicle& chronicle) {
  std::list<Event> faults;
  std::map<std::string_view, Judgements> judged;
  for (std::size_t run = 0; run < chronicle.runs.size(); ++run) {
    for (const Blame& blame : chronicle.runs[run].blamed) {
      faults.push_back({.op = operation_of(blame.metric),
                        .subject = blame.reason,
                        .hosts = {blame.host.str()},
                        .time_ratio = blame.time_ratio});
      judged[blame.host.view()].add(run, &faults.back());
    }
    for (const Label host : chronicle.runs[run].cleared) judged[host.view()].add(run, nullptr);
  }
  std::map<std::string, HostHistory> hosts;
  for (HostHistory& host : chronicle.history.hosts) hosts[std::string(host.host)] = std::move(host);
  for (const auto& [name, judgements] : judged) hosts[std::string(name)].host = name;
  chronicle.history.hosts.clear();
  for (auto& [name, host] : hosts) {
    const Judgements& own = judged[Label(name).view()];
    chronicle.add_spells(own.runs, own.faults);
    join_visits(host, own);
    const bool is_blamed = !own.faults.empty() && own.faults.back() != nullptr;
    if (is_blamed) host.sinking_ratio.reset();
    host.state = is_blamed            ? HostState::at_fault
                 : host.spells > 1    ? HostState::recurring
                 : host.sinking_ratio ? HostState::sinking
                 : host.spells == 1   ? HostState::recovered
                                      : HostState::fine;
    chronicle.history.hosts.push_back(std::move(host));
  }
  std::ranges::sort(chronicle.history.hosts, [](const HostHistory& a, const HostHistory& b) {
    if (a.state != b.state) return a.state < b.state;
    return a.runs_blamed != b.runs_blamed ? a.runs_blamed > b.runs_blamed
                                          : natural_less(a.host, b.host);
  });
}

void follow_shared_faults(const Chronicle& chronicle) {
  std::map<std::string_view, std::map<std::size_t, Event>> subjects;
  for (std::size_t run = 0; run < chronicle.runs.size(); ++run) {
    for (const SharedFault& fault : chronicle.runs[run].shared_faults)
      subjects[fault.subject].try_emplace(run, Event{.op = operation_of(fault.metric),
                                                     .subject = fault.summary,
                                                     .hosts = fault.hosts,
                                                     .time_ratio = fault.time_ratio});
  }
  for (const auto& [subject, faults] : subjects) {
    Judgements judged;
    for (std::size_t run = 0; run < chronicle.runs.size(); ++run) {
      const std::vector<Label>& hosts = chronicle.runs[run].hosts;
      const auto took_part = [&](std::string_view host) {
        return std::ranges::binary_search(hosts, host, {}, &Label::view);
      };
      if (const auto fault = faults.find(run); fault != faults.end()) {
        judged.add(run, &fault->second);
      } else if (!hosts.empty() && std::ranges::all_of(faults.begin()->second.hosts, took_part)) {
        judged.add(run, nullptr);
      }
    }
    chronicle.add_spells(judged.runs, judged.faults);
  }
}

void follow_operations(const Chronicle& chronicle) {
  std::list<Event> faults;
  std::map<std::pair<Operation, int>, Judgements> judged;
  for (std::size_t run = 0; run < chronicle.runs.size(); ++run) {
    for (const Record& failure : chronicle.runs[run].failures) {
      faults.push_back(
          {.op = failure.op,
           .subject = fmt::format(
               "{} on {} ranks: {}{}", name_of(failure.op), failure.ranks, name_of(failure.status),
               failure.reason.empty() ? "" : fmt::format(" ({})", failure.reason)),
           .min_bytes = failure.bytes,
           .max_bytes = failure.bytes});
      judged[{failure.op, failure.ranks}].add(run, &faults.back());
    }
    for (const SweepDigest& sweep : chronicle.runs[run].sweeps)
      judged[{sweep.example.op, sweep.example.ranks}].add(run, nullptr);
  }
  for (const auto& [subject, own] : judged) {
    chronicle.add_spells(own.runs, own.faults);
    if (std::ranges::count(own.faults, nullptr) == 0 && chronicle.is_still_measured(own.runs))
      chronicle.history.coverage.push_back(
          {own.faults.back()->subject, CoverageStatus::untested, "It has not worked in any run."});
  }
}

}  // namespace

void follow_faults(const Chronicle& chronicle) {
  follow_hosts(chronicle);
  follow_shared_faults(chronicle);
  follow_operations(chronicle);
}

}  // namespace commgauge
