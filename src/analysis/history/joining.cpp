#include "analysis/history/joining.hpp"

#include <cmath>
#include <utility>

#include "analysis/history/history_builder.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using Events = std::vector<Event>;

// From what explains most to what explains least.
enum class Reach : std::uint8_t { all_pairs, fabric, rail, hosts, pair, failure, sweep };

const Fault* fault_behind(const Event& event) {
  const auto* const diagnosed = std::get_if<history_subject::Diagnosed>(&event.subject);
  return diagnosed == nullptr ? nullptr : diagnosed->fault.get();
}

Reach reach_of(const Event& event) {
  if (const Fault* const fault = fault_behind(event))
    return fault->kind == FindingKind::pair ? Reach::pair
           : event.hosts.empty()            ? Reach::fabric
                                            : Reach::hosts;
  return std::holds_alternative<history_subject::AllPairs>(event.subject)    ? Reach::all_pairs
         : std::holds_alternative<history_subject::Rail>(event.subject)      ? Reach::rail
         : std::holds_alternative<history_subject::Endpoints>(event.subject) ? Reach::hosts
         : std::holds_alternative<history_subject::Sweep>(event.subject)     ? Reach::sweep
                                                                             : Reach::failure;
}

Status status_of(const Event& failure) {
  return std::get<history_subject::FailedOperation>(failure.subject).status;
}

// What broke outright has no figure, and is worse than any.
double magnitude_of(const Event& event) {
  return event.time_ratio ? std::abs(std::log(*event.time_ratio)) : HUGE_VAL;
}

bool holds_all(const std::vector<std::string>& hosts, const std::vector<std::string>& some) {
  return std::ranges::all_of(
      some, [&](const std::string& host) { return std::ranges::find(hosts, host) != hosts.end(); });
}

bool are_near(std::size_t run, std::size_t other, std::size_t slack) {
  return run <= other + slack && other <= run + slack;
}

// Most spells of one of the two, that is: a slight fault does not show in every figure each time.
bool share_their_spells(const Event& one, const Event& other) {
  const auto shared = std::ranges::count_if(other.spells, [&](const Spell& spell) {
    return std::ranges::any_of(one.spells, [&](const Spell& own) {
      return own.holds(spell.first) || spell.holds(own.first);
    });
  });
  return 4 * shared > 3 * std::min(std::ssize(one.spells), std::ssize(other.spells));
}

bool coincide(const Event& cause, const Event& other) {
  const std::size_t slack = cause.kind == EventKind::outlier ? 0 : same_moment;
  const auto are_both = [&](EventKind kind) {
    return (cause.kind == kind) == (other.kind == kind);
  };
  if (cause.is_worse() != other.is_worse() || cause.is_current != other.is_current ||
      !are_both(EventKind::recovery) || !are_both(EventKind::recurring) ||
      cause.recovered.has_value() != other.recovered.has_value() ||
      !are_near(cause.recovered.value_or(0), other.recovered.value_or(0), slack))
    return false;
  if (cause.kind == EventKind::recurring) return share_their_spells(cause, other);
  // A change of the set-up in a run of its own is another cause.
  if (cause.run != other.run && !other.differences.empty()) return false;
  // A slight drift passes for a step, but a slight step does not make a larger drift.
  if (!are_both(EventKind::drift) && magnitude_of(other) > magnitude_of(cause)) return false;
  return cause.run <= other.until + slack && other.run <= cause.until + slack;
}

class Joiner {
 public:
  Joiner(const std::vector<RunDigest>& runs, double least) : runs_(runs), least_(least) {}

  // Each run's diagnosis blames hosts one by one, even where many failed alike.
  static void join_hosts(Events& events) {
    const auto is_of_one_host = [](const Event& event) {
      return fault_behind(event) != nullptr && reach_of(event) == Reach::hosts;
    };
    for (auto first = events.begin(); first != events.end(); ++first) {
      if (!is_of_one_host(*first)) continue;
      const Fault* const fault = fault_behind(*first);
      const auto is_alike = [&](const Event& other) {
        return is_of_one_host(other) && other.run == first->run && coincide(*first, other) &&
               fault_behind(other)->symptom == fault->symptom;
      };
      const bool are_many = std::count_if(first, events.end(), is_alike) > most_hosts_told_apart;
      const auto joined = std::stable_partition(std::next(first), events.end(), [&](auto& other) {
        return !is_alike(other) || (!are_many && fault_behind(other) != fault);
      });
      for (Event& other : std::span(joined, events.end())) {
        first->hosts.push_back(other.hosts[0]);
        if (fault_behind(other) != fault) first->effects.push_back(std::move(other));
      }
      events.erase(joined, events.end());
      std::ranges::sort(first->hosts, natural_less);
    }
  }

  // Whether it only tells some of the spells of a recurring fault again.
  [[nodiscard]] bool repeats(const Event& recurring, const Event& other) const {
    if (other.kind == EventKind::recurring || !can_cause(recurring, other)) return false;
    const std::vector<Spell>& spells = recurring.spells;
    // Steps that were fitted to such a host's own figures mean nothing.
    if (reach_of(other) == Reach::hosts && fault_behind(other) == nullptr && recurring.time_ratio)
      return other.until + 1 >= recurring.run && other.run <= spells.back().last &&
             (recurring.is_current || !other.is_current);
    const std::size_t end =
        other.kind == EventKind::outlier ? other.run + 1 : other.recovered.value_or(runs_.size());
    return std::ranges::any_of(spells, [&](const Spell& spell) {
      return other.kind == EventKind::recovery
                 ? other.run == spell.last
                 : other.is_worse() && spell.first <= other.run && end <= spell.last;
    });
  }

  // Endpoints and rails are held against the others. When all fall to the rate of one that was
  // slow already, it only seems to gain.
  [[nodiscard]] bool only_seems_faster(const Event& all, const Event& other) const {
    return reach_of(all) == Reach::all_pairs && all.is_worse() && all.op == other.op &&
           (reach_of(other) == Reach::hosts || reach_of(other) == Reach::rail) &&
           !other.is_worse() && other.kind == EventKind::step && other.run == all.run &&
           magnitude_of(other) < magnitude_of(all) + least_;
  }

  void put_under_causes(Events& events) const {
    std::ranges::stable_sort(events, {}, [](const Event& event) {
      const Reach reach = reach_of(event);
      const bool is_latency = reach < Reach::failure && event.op == Operation::latency;
      return std::tuple{reach,
                        -std::ssize(event.hosts),
                        event.time_ratio.has_value(),
                        is_latency,
                        -std::ssize(event.spells),
                        fault_behind(event) == nullptr,
                        -magnitude_of(event)};
    });
    Events causes;
    for (Event& event : events) {
      const auto cause = std::ranges::find_if(
          causes, [&](const Event& one) { return coincide(one, event) && can_cause(one, event); });
      if (cause == causes.end()) {
        causes.push_back(std::move(event));
        continue;
      }
      // The diagnosis and the figures have seen the same.
      if (event.kind == EventKind::recurring && reach_of(event) == Reach::hosts &&
          event.hosts == cause->hosts && event.op == cause->op &&
          (fault_behind(event) == nullptr) != (fault_behind(*cause) == nullptr))
        continue;
      Events further = std::exchange(event.effects, {});
      cause->effects.push_back(std::move(event));
      std::ranges::move(further, std::back_inserter(cause->effects));
    }
    std::ranges::stable_sort(causes, {}, &Event::run);
    events = std::move(causes);
  }

 private:
  [[nodiscard]] bool is_blamed_then(const Event& event) const {
    return std::ranges::any_of(runs_[event.until].blamed, [&](const Blame& blame) {
      return std::ranges::count(event.hosts, blame.host.view()) > 0;
    });
  }

  // A host that is at fault itself, and whatever broke outright, hide under no slow figure.
  [[nodiscard]] bool can_cause(const Event& cause, const Event& other) const {
    if (cause.time_ratio && !other.time_ratio) return false;
    const Reach reach = reach_of(cause);
    const bool is_a_side_effect =
        reach == Reach::all_pairs && 3 * magnitude_of(other) < magnitude_of(cause);
    switch (reach_of(other)) {
      case Reach::sweep:
        return reach != Reach::failure;
      case Reach::failure:
        return reach != Reach::failure || status_of(cause) == status_of(other);
      case Reach::pair:
        return reach == Reach::pair && cause.hosts == other.hosts;
      case Reach::hosts:
        if (reach == Reach::hosts) return holds_all(cause.hosts, other.hosts);
        return !is_blamed_then(other) &&
               (is_a_side_effect ||
                (reach == Reach::fabric && holds_all(fault_behind(cause)->hosts, other.hosts)));
      case Reach::rail:
        return is_a_side_effect || (reach == Reach::rail && cause.rail == other.rail);
      case Reach::fabric:
      case Reach::all_pairs:
        return reach == Reach::all_pairs;
    }
    return false;
  }

  const std::vector<RunDigest>& runs_;
  double least_;
};

// What changed in the devices of other hosts explains nothing.
void keep_own_differences(Event& event) {
  std::erase_if(event.differences, [&](const SetUpDifference& difference) {
    return difference.of_devices && !event.hosts.empty() &&
           std::ranges::find_first_of(difference.of_devices->hosts, event.hosts) ==
               difference.of_devices->hosts.end();
  });
}

}  // namespace

void join_events(const std::vector<RunDigest>& runs, History& history) {
  const Joiner joiner(runs, std::log1p(history.threshold));
  const std::array lists{&history.changes, &history.outliers, &history.undecided};
  for (Events* events : lists) Joiner::join_hosts(*events);
  Events wide;
  std::ranges::copy_if(history.changes, std::back_inserter(wide), [](const Event& event) {
    return event.kind == EventKind::recurring || reach_of(event) == Reach::all_pairs;
  });
  for (Events* events : lists) {
    std::erase_if(*events, [&](const Event& event) {
      return std::ranges::any_of(wide, [&](const Event& cause) {
        return cause.kind == EventKind::recurring ? joiner.repeats(cause, event)
                                                  : joiner.only_seems_faster(cause, event);
      });
    });
    std::ranges::for_each(*events, keep_own_differences);
    joiner.put_under_causes(*events);
  }
}

}  // namespace commgauge
