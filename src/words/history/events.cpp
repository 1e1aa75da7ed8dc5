// What happened to an operation, a link or a host, and when.
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

// "12% slower".
std::string describe_event_ratio(double time_ratio) {
  const double factor = std::max(time_ratio, 1 / time_ratio);
  return fmt::format("{} {}",
                     factor >= 1.5 ? fmt::format("{:.1f} times", factor)
                                   : fmt::format("{:.0f}%", 100 * (factor - 1)),
                     time_ratio > 1 ? "slower" : "faster");
}

std::string describe_event_time(const Event& event, const History& history) {
  const std::string when = title_of(history.runs[event.run]);
  switch (event.kind) {
    case EventKind::outlier:
      return fmt::format(" in {}.", when);
    case EventKind::drift:
      return fmt::format(", drifting from {} to {}.", when, title_of(history.runs[event.until]));
    case EventKind::recovery:
      return fmt::format(" from {}, which is a recovery.", when);
    case EventKind::recurring:
      return fmt::format(", on and off since {}: in {} of {} runs, last in {}.", when,
                         event.bad_runs, event.judged_runs, history.runs[event.until].name);
    case EventKind::step:
    case EventKind::fault:
      break;
  }
  return fmt::format(" from {}.", when);
}

std::string describe_effects(const std::vector<Event>& effects) {
  constexpr std::size_t most = 4;
  std::string text = " At the same time: ";
  for (std::size_t i = 0; i < std::min(effects.size(), most); ++i)
    text += (i == 0 ? "" : "; ") + describe(effects[i]);
  if (effects.size() > most)
    text += fmt::format("; and {} more, which --format csv lists", effects.size() - most);
  return text + '.';
}

}  // namespace

std::string describe(const Event& event) {
  std::string text = describe_subject(event.subject);
  if (event.time_ratio) text += ": " + describe_event_ratio(*event.time_ratio);
  return text;
}

std::string describe_set_up_changes(const Event& event) {
  std::vector<std::string> items;
  for (const auto& [what, before, after] : describe_differences(event.differences))
    items.push_back(fmt::format("{} from {} to {}", what, before, after));
  return list_some(items, 6);
}

std::string describe_in_full(const Event& event, const History& history) {
  std::string text = describe(event) + describe_event_time(event, history);
  if (!event.differences.empty())
    text += fmt::format(" Changed in that run: {}.", describe_set_up_changes(event));
  if (event.kind == EventKind::recurring) {
    if (event.is_current) text += " A good run does not show that it is repaired.";
    if (event.recovered) text += " It has stopped.";
  } else if (event.recovered) {
    text += fmt::format(" It recovered in {}.", history.runs[*event.recovered].name);
  } else if (event.is_current && event.kind != EventKind::outlier) {
    text += event.time_ratio_now ? fmt::format(" It still lasts, and is now {}.",
                                               describe_event_ratio(*event.time_ratio_now))
                                 : " It still lasts.";
  }
  const auto* const diagnosed = std::get_if<history_subject::Diagnosed>(&event.subject);
  if (diagnosed != nullptr && diagnosed->fault->kind == FindingKind::host &&
      !diagnosed->fault->blames_hosts)
    text += " The cause may lie outside this host; run diagnose on a bad run before you drain it.";
  if (!event.effects.empty()) text += describe_effects(event.effects);
  return text;
}

std::string describe_trouble(const HostHistory& host) {
  std::string text = describe_fault(host.last_fault);
  if (host.recurring_ratio && text.empty())
    text = describe_event_ratio(*host.recurring_ratio) + " than its peers in some runs";
  if (host.sinking_ratio)
    text += fmt::format("{}{:.0f}% slower than it was, beside its peers",
                        text.empty() ? "" : "; now ", 100 * (*host.sinking_ratio - 1));
  return text;
}

}  // namespace commgauge
