// What happened to an operation, a link or a host, and when.
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

// What the event's ratio is relative to.
std::string_view yardstick_of(const Event& event) {
  if (!event.time_ratio) return "";
  if (std::holds_alternative<history_subject::Diagnosed>(event.subject)) return " than expected";
  const bool is_passing = event.kind == EventKind::outlier || event.kind == EventKind::recurring;
  return is_passing ? " than usual" : " than before";
}

std::string describe_event_time(const Event& event, const History& history) {
  const std::string when = title_of(history.runs[event.run]);
  switch (event.kind) {
    case EventKind::outlier:
      return fmt::format("This happened in one run, {}.", when);
    case EventKind::drift:
      return fmt::format("The change came gradually, from {} to {}.", when,
                         title_of(history.runs[event.until]));
    case EventKind::recovery:
      return fmt::format("This ended an earlier slowdown in {}.", when);
    case EventKind::recurring:
      return fmt::format("This happened in {} of {} runs, first in {} and last in {}.",
                         event.bad_runs, event.judged_runs, when, history.runs[event.until].name);
    case EventKind::step:
    case EventKind::fault:
      break;
  }
  return fmt::format("This began in {}.", when);
}

std::string describe_event_end(const Event& event, const History& history) {
  if (event.kind == EventKind::recurring) {
    return event.is_current
               ? " The fault comes and goes, so one good run does not show that it is repaired."
           : event.recovered ? " It has not come back since."
                             : "";
  }
  if (event.recovered)
    return fmt::format(" It was back to normal in {}.", history.runs[*event.recovered].name);
  if (!event.is_current || event.kind == EventKind::outlier) return "";
  return event.time_ratio_now ? fmt::format(" The latest runs are {} than before it began.",
                                            describe_time_ratio(*event.time_ratio_now))
                              : " The latest runs still show it.";
}

std::string describe_effects(const std::vector<Event>& effects) {
  constexpr std::size_t most = 4;
  std::string text = " These changed at the same time, probably for the same reason: ";
  for (std::size_t i = 0; i < std::min(effects.size(), most); ++i)
    text += (i == 0 ? "" : "; ") + describe(effects[i]);
  if (effects.size() > most)
    text += fmt::format("; and {} more, which --format csv lists", effects.size() - most);
  return text + '.';
}

}  // namespace

std::string describe(const Event& event) {
  std::string text = describe_subject(event.subject);
  if (event.time_ratio) text += ": " + describe_time_ratio(*event.time_ratio);
  return text;
}

std::string describe_in_full(const Event& event, const History& history) {
  std::string text =
      fmt::format("{}{}. {}{}", describe(event), yardstick_of(event),
                  describe_event_time(event, history), describe_event_end(event, history));
  if (!event.differences.empty())
    text += fmt::format(" The set-up changed in {}: {}.", history.runs[event.run].name,
                        describe_set_up_changes(event.differences));
  const auto* const diagnosed = std::get_if<history_subject::Diagnosed>(&event.subject);
  if (diagnosed != nullptr && diagnosed->fault->kind == FindingKind::host &&
      !diagnosed->fault->blames_hosts)
    text += " The cause may be outside this host, so do not drain it yet.";
  if (!event.effects.empty()) text += describe_effects(event.effects);
  return text;
}

std::string describe_state(const HostHistory& host) {
  const std::string_view state = host.state == HostState::recurring ? "fails on and off"
                                 : host.state == HostState::sinking ? "slowing down"
                                                                    : name_of(host.state);
  return fmt::format("{}{}", state, host.is_absent_with_fault ? ", now absent" : "");
}

std::string describe_trouble(const HostHistory& host) {
  std::string text = describe_fault(host.last_fault);
  if (host.recurring_ratio && text.empty())
    text = describe_time_ratio(*host.recurring_ratio) + " than the other hosts in some runs";
  if (host.sinking_ratio)
    text += fmt::format("{}{:.0f}% slower than before, relative to the other hosts",
                        text.empty() ? "" : "; now ", 100 * (*host.sinking_ratio - 1));
  return text;
}

}  // namespace commgauge
