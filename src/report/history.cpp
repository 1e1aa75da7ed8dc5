#include "report/history.hpp"

#include <fmt/ranges.h>

#include <ostream>

#include "report/coverage.hpp"
#include "report/json.hpp"
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

// Those that last come first, led by recurring faults. Of the others, the latest are shown.
void print_events(std::ostream& out, std::string_view title, const std::vector<Event>& events,
                  const History& history, std::size_t most) {
  if (events.empty()) return;
  std::vector<const Event*> shown;
  for (std::size_t i = events.size(); i-- > 0;) shown.push_back(&events[i]);
  std::ranges::stable_partition(shown, &Event::is_current);
  shown.resize(std::min(shown.size(), most));
  std::ranges::sort(shown, {}, [](const Event* event) {
    return std::tuple{!event->is_current, !event->is_current || event->kind != EventKind::recurring,
                      event};
  });
  out << '\n' << title << '\n';
  for (const Event* event : shown)
    print_wrapped(out, event->is_current ? "* " : "- ", describe_in_full(*event, history));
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
    for (const auto& [what, before, after] : describe_differences(event.differences))
      item["differences"].push_back({{"what", what}, {"before", before}, {"after", after}});
    if (event.kind == EventKind::recurring)
      item.update({{"bad_runs", event.bad_runs}, {"runs", event.judged_runs}});
    if (!event.effects.empty()) item["effects"] = json_of(event.effects, history);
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

std::vector<Row> host_rows(const History& history) {
  std::vector<Row> rows{{"host", "state", "runs blamed", "spells", "last in", "why"}};
  for (const HostHistory& host : history.hosts) {
    if (host.state == HostState::fine) continue;
    const RunStamp* const last = last_blamed(host, history);
    rows.push_back({printable(host.host), std::string(name_of(host.state)),
                    fmt::format("{} of {}", host.runs_blamed, host.visits.size()),
                    last == nullptr ? "" : fmt::to_string(host.episodes),
                    last == nullptr ? "" : printable(last->name),
                    printable(describe_trouble(host))});
  }
  return rows;
}

void print_history(std::ostream& out, const History& history) {
  constexpr std::size_t most_hosts = 40;
  print_wrapped(out, upper_case(name_of(history.verdict)) + ". ", describe_basis(history));
  print_coverage(out, describe_coverage(history), 8);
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
              {"spells", host.episodes},
              {"state", name_of(host.state)}};
    if (const RunStamp* const last = last_blamed(host, history))
      item.update({{"last_blamed", last->name}, {"reason", describe_fault(host.last_fault)}});
    if (host.sinking_ratio) item["sinking_time_ratio"] = *host.sinking_ratio;
    hosts.push_back(std::move(item));
  }
  print_json(out, {{"verdict", name_of(history.verdict)},
                   {"basis", describe_basis(history)},
                   {"threshold", history.threshold},
                   {"runs", history.runs.size()},
                   {"coverage", coverage_json(describe_coverage(history))},
                   {"changes", json_of(history.changes, history)},
                   {"outliers", json_of(history.outliers, history)},
                   {"undecided", json_of(history.undecided, history)},
                   {"hosts", std::move(hosts)}});
}

void write_history_csv(std::ostream& out, const History& history) {
  out << "kind,run,time,op,hosts,min_bytes,max_bytes,time_ratio,current,recovered,differences,"
         "summary,effect_of\n";
  const auto write = [&](const Event& event, bool is_undecided, const std::string& cause) {
    const RunStamp& run = history.runs[event.run];
    out << fmt::format(
        "{},{},{},{},{},{},{},{},{},{},{},{},{}\n",
        is_undecided ? "undecided" : name_of(event.kind), csv_cell(run.name),
        run.time_s ? format_date(*run.time_s) : "", name_of(event.op),
        csv_cell(fmt::to_string(fmt::join(event.hosts, " "))), event.min_bytes, event.max_bytes,
        event.time_ratio ? format_number(*event.time_ratio) : "", event.is_current,
        event.recovered ? csv_cell(history.runs[*event.recovered].name) : "",
        csv_cell(describe_set_up_changes(event)), csv_cell(describe(event)), csv_cell(cause));
  };
  for (const std::vector<Event>* events :
       {&history.changes, &history.outliers, &history.undecided}) {
    for (const Event& event : *events) {
      write(event, events == &history.undecided, "");
      for (const Event& effect : event.effects)
        write(effect, events == &history.undecided, describe(event));
    }
  }
}

}  // namespace commgauge
