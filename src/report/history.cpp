#include "report/history.hpp"

#include <fmt/ranges.h>

#include <ostream>

#include "analysis/history/change_points.hpp"
#include "report/json.hpp"
#include "report/trend_verdict.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

using EventList = std::vector<const Event*>;

// Recurring faults come first, and then the latest.
EventList events_where(const std::vector<Event>& events, auto is_chosen) {
  EventList chosen;
  for (std::size_t i = events.size(); i-- > 0;) {
    if (is_chosen(events[i])) chosen.push_back(&events[i]);
  }
  std::ranges::stable_partition(chosen, [](const Event* event) {
    return event->is_current && event->kind == EventKind::recurring;
  });
  return chosen;
}

// Returns whether it printed any.
bool print_events(std::ostream& out, TrendPrinter& printer, const History& history) {
  bool has_printed = false;
  const auto print = [&](std::string_view title, const EventList& events, std::size_t few) {
    const std::size_t shown = printer.share_of(events.size(), few);
    if (shown > 0) out << '\n' << title << '\n';
    for (const Event* event : std::span(events).first(shown)) {
      print_wrapped(out, "* ", describe_in_full(*event, history));
      print_wrapped(out, "  What to do: ", next_step_of(*event, history));
    }
    printer.print_rest(events.size(), shown);
    has_printed = has_printed || shown > 0;
  };
  const auto is_current = [](const Event& event) { return event.is_current; };
  const auto is_gain = [](const Event& event) {
    return !event.is_current && !event.is_worse() && event.kind != EventKind::recovery;
  };
  const auto is_past = [&](const Event& event) { return !event.is_current && !is_gain(event); };
  print("What has become worse", events_where(history.changes, is_current), 8);
  print("What is worse in the latest run only", events_where(history.outliers, is_current), 4);
  print("What looks worse, but may be only noise", events_where(history.undecided, is_current),
        history.verdict == Trend::slower ? 0 : 3);
  print("What has become faster", events_where(history.changes, is_gain),
        history.verdict == Trend::faster ? 3 : 0);
  print("Earlier changes", events_where(history.changes, is_past), 0);
  print("Earlier single bad runs", events_where(history.outliers, is_past), 0);
  return has_printed;
}

double median_of(std::span<const std::pair<std::size_t, double>> points) {
  std::vector<double> figures;
  for (const auto& point : points) figures.push_back(point.second);
  return median(std::move(figures));
}

// Of what the latest run measured. The links come first, and allreduce leads the collectives.
std::vector<Row> figure_rows(const History& history, RateUnit unit) {
  std::vector<const TrendLine*> lines;
  for (const TrendLine& line : history.trends) {
    if (line.points.size() > 1 && line.points.back().first + 1 == history.runs.size())
      lines.push_back(&line);
  }
  std::ranges::stable_sort(lines, {}, [](const TrendLine* line) {
    const auto* const all = std::get_if<history_subject::AllPairs>(&line->subject);
    const auto* const sweep = std::get_if<history_subject::Sweep>(&line->subject);
    if (sweep == nullptr)
      return std::tuple(all != nullptr && all->matrix.is_local ? 2 : 0, 0,
                        Bytes{line->is_rate ? 0U : 1U});
    return std::tuple(sweep->key.op == Operation::allreduce ? 1 : 3, -sweep->key.ranks.value_or(0),
                      sweep->sizes ? ~sweep->sizes->first : 0);
  });
  std::vector<Row> rows{{"", "earlier runs (median)", "latest run"}};
  for (const TrendLine* line : lines) {
    const auto text_of = [&](double figure) {
      return line->is_rate ? format_rate(figure, unit) : format_time(figure);
    };
    rows.push_back({describe_subject(line->subject),
                    text_of(median_of(std::span(line->points).first(line->points.size() - 1))),
                    text_of(line->points.back().second)});
  }
  return rows;
}

// Without --verbose, the entries that only repeat the verdict's reason are left out.
std::vector<Coverage> gaps_of(const History& history, RateUnit unit, bool is_verbose) {
  std::vector<Coverage> coverage;
  for (const HistoryCoverage& entry : history.coverage) {
    const bool is_said =
        std::holds_alternative<HistoryCoverage::FaultyHostAbsent>(entry.fact)
            ? history.basis == HistoryBasis::faulty_host_absent
            : history.runs.size() < least_runs &&
                  (std::holds_alternative<HistoryCoverage::TooFewRuns>(entry.fact) ||
                   std::holds_alternative<HistoryCoverage::NothingFollowed>(entry.fact));
    if (is_verbose || !is_said) coverage.push_back(describe(entry, unit));
  }
  return coverage;
}

// Hosts that have recovered come last, and are details. Returns whether it printed any.
bool print_hosts(std::ostream& out, TrendPrinter& printer, const History& history) {
  const auto troubled = static_cast<std::size_t>(std::ranges::count_if(
      history.hosts, [](const HostHistory& host) { return host.state < HostState::recovered; }));
  const std::vector<Row> rows = host_rows(history);
  const std::size_t few = std::min<std::size_t>(troubled, 10);
  const std::size_t shown = printer.share_of(rows.size() - 1, few);
  if (shown == 0) return false;
  out << '\n';
  printer.print_table(rows, "llrrl", few);
  printer.print_rest(shown > troubled ? rows.size() - 1 : troubled, shown);
  return true;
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
  std::vector<Row> rows{{"host", "state", "failed runs", "episodes", "last failed in", "problem"}};
  for (const HostHistory& host : history.hosts) {
    if (host.state == HostState::fine) continue;
    const RunStamp* const last = last_blamed(host, history);
    rows.push_back({printable(host.host), describe_state(host),
                    fmt::format("{} of {}", host.runs_blamed, host.visits.size()),
                    last == nullptr ? "" : fmt::to_string(host.episodes),
                    last == nullptr ? "" : printable(last->name),
                    printable(describe_trouble(host))});
  }
  return rows;
}

double typical_rate_GBps(const History& history) {
  for (const TrendLine& line : history.trends) {
    const auto* const all = std::get_if<history_subject::AllPairs>(&line.subject);
    if (line.is_rate && all != nullptr && !all->matrix.is_local) return median_of(line.points);
  }
  return 0;
}

void print_history(std::ostream& out, const History& history, RateUnit unit, bool is_verbose) {
  const TrendWords words = describe_verdict(history);
  TrendPrinter printer(out, history.verdict, is_verbose);
  printer.print_verdict(words, history.latest_fault != nullptr);
  // Beside a slow host, a typical pair that is as fast as ever would only distract.
  printer.print_table(figure_rows(history, unit), "lr", history.verdict == Trend::slower ? 0 : 3);
  printer.print_gaps(gaps_of(history, unit, is_verbose));
  const bool has_events = print_events(out, printer, history);
  const bool has_hosts = print_hosts(out, printer, history);
  printer.finish(words, has_events || has_hosts);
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
    out << fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{}\n",
                       is_undecided ? "undecided" : name_of(event.kind), csv_cell(run.name),
                       run.time_s ? format_date(*run.time_s) : "", name_of(event.op),
                       csv_cell(fmt::to_string(fmt::join(event.hosts, " "))), event.min_bytes,
                       event.max_bytes, event.time_ratio ? format_number(*event.time_ratio) : "",
                       event.is_current,
                       event.recovered ? csv_cell(history.runs[*event.recovered].name) : "",
                       csv_cell(describe_set_up_changes(event.differences)),
                       csv_cell(describe(event)), csv_cell(cause));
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
