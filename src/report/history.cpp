#include "report/history.hpp"

#include <fmt/ranges.h>

#include <ostream>

#include "report/coverage.hpp"
#include "report/json.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

std::string differences_in(const Event& event) {
  std::vector<std::string> items;
  for (const auto& [what, before, after] : event.differences)
    items.push_back(fmt::format("{} from {} to {}", what, before, after));
  return list_some(items, 6);
}

// Those that last come first, and then the latest.
void print_events(std::ostream& out, std::string_view title, const std::vector<Event>& events,
                  const History& history, std::size_t most) {
  if (events.empty()) return;
  std::vector<const Event*> shown;
  for (std::size_t i = events.size(); i-- > 0;) shown.push_back(&events[i]);
  std::ranges::stable_partition(shown, &Event::is_current);
  shown.resize(std::min(shown.size(), most));
  std::ranges::sort(shown);
  out << '\n' << title << '\n';
  for (const Event* event : shown)
    print_wrapped(out, event->is_current ? "* " : "- ", tell(*event, history));
  if (events.size() > most)
    out << fmt::format("and {} more; see --format csv\n", events.size() - most);
}

Json json_of(const std::vector<Event>& events, const History& history) {
  Json list = Json::array();
  for (const Event& event : events) {
    const RunStamp& run = history.runs[event.run];
    Json item{{"run", run.name},
              {"op", name_of(event.op)},
              {"time_ratio", event.time_ratio ? Json(*event.time_ratio) : Json()},
              {"kind", name_of(event.kind)},
              {"current", event.is_current},
              {"recovered", event.recovered ? Json(history.runs[*event.recovered].name) : Json()},
              {"min_bytes", event.min_bytes},
              {"max_bytes", event.max_bytes},
              {"hosts", event.hosts},
              {"differences", Json::array()},
              {"summary", describe(event)}};
    if (run.time_s) item["time"] = format_date(*run.time_s);
    if (event.time_ratio_now) item["time_ratio_now"] = *event.time_ratio_now;
    if (event.until > event.run) item["until"] = history.runs[event.until].name;
    if (!event.rail.empty()) item["rail"] = event.rail;
    for (const auto& [what, before, after] : event.differences)
      item["differences"].push_back({{"what", what}, {"before", before}, {"after", after}});
    list.push_back(std::move(item));
  }
  return list;
}

const RunStamp* last_blamed(const HostHistory& host, const History& history) {
  const auto last = std::find_if(host.visits.rbegin(), host.visits.rend(),
                                 [](const HostHistory::Visit& visit) { return visit.is_blamed; });
  return last == host.visits.rend() ? nullptr : &history.runs[last->run];
}

}  // namespace

std::string title_of(const RunStamp& run) {
  return run.time_s ? fmt::format("{} ({})", run.name, format_date(*run.time_s)) : run.name;
}

std::string tell(const Event& event, const History& history) {
  const std::string when = title_of(history.runs[event.run]);
  std::string text = describe(event);
  text += event.kind == EventKind::outlier ? fmt::format(" in {}.", when)
          : event.kind == EventKind::drift
              ? fmt::format(", drifting from {} to {}.", when, title_of(history.runs[event.until]))
          : event.kind == EventKind::recovery ? fmt::format(" from {}, which is a recovery.", when)
                                              : fmt::format(" from {}.", when);
  if (!event.differences.empty())
    text += fmt::format(" Changed in that run: {}.", differences_in(event));
  if (event.recovered)
    text += fmt::format(" It recovered in {}.", history.runs[*event.recovered].name);
  if (event.is_current && event.kind != EventKind::outlier) {
    text += event.time_ratio_now ? fmt::format(" It still lasts, and is now {}.",
                                               describe_ratio(*event.time_ratio_now))
                                 : " It still lasts.";
  }
  return text;
}

std::vector<Row> host_rows(const History& history) {
  std::vector<Row> rows{{"host", "state", "runs blamed", "spells", "last in", "why"}};
  for (const HostHistory& host : history.hosts) {
    if (host.state == HostState::fine) continue;
    const RunStamp* const last = last_blamed(host, history);
    std::string why = host.reason;
    if (host.sinking_ratio)
      why += fmt::format("{}{:.0f}% slower than it was, beside its peers",
                         why.empty() ? "" : "; now ", 100 * (*host.sinking_ratio - 1));
    rows.push_back({printable(host.host), std::string(name_of(host.state)),
                    fmt::format("{} of {}", host.runs_blamed, host.visits.size()),
                    last == nullptr ? "" : fmt::to_string(host.spells),
                    last == nullptr ? "" : printable(last->name), printable(why)});
  }
  return rows;
}

void print_history(std::ostream& out, const History& history) {
  constexpr std::size_t most_hosts = 40;
  print_wrapped(out, upper_case(name_of(history.verdict)) + ". ", history.basis);
  print_coverage(out, history.coverage, 8);
  print_events(out, "Changes", history.changes, history, 30);
  print_events(out, "Could be noise", history.undecided, history, 5);
  print_events(out, "Single bad runs", history.outliers, history, 8);
  std::vector<Row> rows = host_rows(history);
  const std::size_t hosts = rows.size() - 1;
  if (hosts == 0) return;
  rows.resize(std::min(hosts, most_hosts) + 1);
  out << "\nHosts\n";
  print_columns(out, rows, "llrrl");
  if (hosts > most_hosts)
    out << fmt::format("and {} more; see --format json\n", hosts - most_hosts);
}

void write_history_json(std::ostream& out, const History& history) {
  Json hosts = Json::array();
  for (const HostHistory& host : history.hosts) {
    if (host.state == HostState::fine) continue;
    Json item{{"host", host.host},
              {"runs_blamed", host.runs_blamed},
              {"runs", host.visits.size()},
              {"spells", host.spells},
              {"state", name_of(host.state)}};
    if (const RunStamp* const last = last_blamed(host, history))
      item.update({{"last_blamed", last->name}, {"reason", host.reason}});
    if (host.sinking_ratio) item["sinking_time_ratio"] = *host.sinking_ratio;
    hosts.push_back(std::move(item));
  }
  print_json(out, {{"verdict", name_of(history.verdict)},
                   {"basis", history.basis},
                   {"threshold", history.threshold},
                   {"runs", history.runs.size()},
                   {"coverage", coverage_json(history.coverage)},
                   {"changes", json_of(history.changes, history)},
                   {"outliers", json_of(history.outliers, history)},
                   {"undecided", json_of(history.undecided, history)},
                   {"hosts", std::move(hosts)}});
}

void write_history_csv(std::ostream& out, const History& history) {
  out << "kind,run,time,op,hosts,min_bytes,max_bytes,time_ratio,current,recovered,differences,"
         "summary\n";
  for (const std::vector<Event>* events :
       {&history.changes, &history.outliers, &history.undecided}) {
    for (const Event& event : *events) {
      const RunStamp& run = history.runs[event.run];
      out << fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}\n",
                         events == &history.undecided ? "undecided" : name_of(event.kind),
                         csv_cell(run.name), run.time_s ? format_date(*run.time_s) : "",
                         name_of(event.op), csv_cell(fmt::to_string(fmt::join(event.hosts, " "))),
                         event.min_bytes, event.max_bytes,
                         event.time_ratio ? format_number(*event.time_ratio) : "", event.is_current,
                         event.recovered ? csv_cell(history.runs[*event.recovered].name) : "",
                         csv_cell(differences_in(event)), csv_cell(describe(event)));
    }
  }
}

}  // namespace commgauge
