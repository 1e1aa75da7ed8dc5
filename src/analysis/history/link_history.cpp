// Links over time: all of them, each rail against the others, and each endpoint against its rail.
#include <cmath>

#include "analysis/history/history_builder.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// A host is sinking once it has lost this much, however far from a fault that is.
constexpr double least_sinking = 0.02;
// So many runs of two hosts on either side give the level of their time.
constexpr std::size_t couples_around = 15;

struct Figure {
  std::string_view endpoint;
  Direction direction;
  double log_time;
  bool is_slow;  // by the diagnosis of its run
};

// A rail of two endpoints, as the prolog of a small job has.
struct Couple {
  std::size_t run;
  double usual;
  std::vector<Figure> figures;
};

struct LinkSeries {
  const Levels* example = nullptr;
  RunSeries all;
  std::map<std::string_view, RunSeries> rails;
  std::map<std::pair<std::string_view, Direction>, RunSeries> endpoints;
  std::vector<Couple> couples;
};

// What the better ones reach, so that many slow hosts do not make the rest look fast.
double usual_of(std::vector<double> figures) { return order_statistic(std::move(figures), 0.3); }

void add_levels(const Levels& levels, std::size_t run, LinkSeries& series) {
  std::map<std::string_view, std::vector<Figure>> rails;
  const bool is_directed = std::ranges::any_of(
      levels.endpoints, [](const EndpointLevel& one) { return one.receive > 0; });
  for (const EndpointLevel& level : levels.endpoints) {
    const std::string_view endpoint = level.endpoint.view();
    for (const auto& [direction, figure, is_slow] :
         {std::tuple{is_directed ? Direction::send : Direction::both, level.send, level.is_slow[0]},
          {Direction::receive, level.receive, level.is_slow[1]}}) {
      if (figure > 0)
        rails[levels.is_local ? "" : endpoint.substr(level.endpoint.host().view().size())]
            .push_back({endpoint, direction, (levels.is_latency() ? 1.0 : -1.0) * std::log(figure),
                        is_slow});
    }
  }
  std::vector<double> of_rails;
  for (const auto& [rail, figures] : rails) {
    std::vector<double> times;
    const bool are_all_slow = std::ranges::all_of(figures, &Figure::is_slow);
    for (const Figure& figure : figures) {
      if (are_all_slow || !figure.is_slow) times.push_back(figure.log_time);
    }
    of_rails.push_back(usual_of(std::move(times)));
    if (figures.size() <= (is_directed ? 4 : 2)) {
      series.couples.push_back({run, of_rails.back(), figures});
      continue;
    }
    for (const Figure& figure : figures)
      series.endpoints[{figure.endpoint, figure.direction}].add(run,
                                                                figure.log_time - of_rails.back());
  }
  series.example = &levels;
  series.all.add(run, usual_of(of_rails));
  for (std::size_t i = 0; const auto& [rail, figures] : rails) {
    if (rails.size() > 1) series.rails[rail].add(run, of_rails[i++] - series.all.figures.back());
  }
}

// Two endpoints cannot say which of them is slow, but one that is slow with several partners can be
// held against the other couples of its time. Of those before and after, the nearer level counts,
// so that a step of all pairs is no host's.
void add_couples(LinkSeries& series) {
  const std::span couples = series.couples;
  // Two runs in a row with one partner would pass for an episode of either.
  std::map<std::pair<std::string_view, Direction>, std::string_view> last_partners;
  for (std::size_t i = 0; i < couples.size(); ++i) {
    std::vector<double> levels;
    for (const auto side :
         {couples.first(i).last(std::min(i, couples_around)),
          couples.subspan(i + 1).first(std::min(couples.size() - i - 1, couples_around))}) {
      std::vector<double> figures;
      for (const Couple& other : side) figures.push_back(other.usual);
      if (figures.size() >= couples_around / 3) levels.push_back(usual_of(std::move(figures)));
    }
    if (levels.empty()) continue;
    const double usual = std::ranges::min(
        levels, {}, [&](double level) { return std::abs(level - couples[i].usual); });
    for (const auto& [endpoint, direction, log_time, is_slow] : couples[i].figures) {
      const std::string_view first = couples[i].figures.front().endpoint;
      const std::string_view partner =
          endpoint == first ? couples[i].figures.back().endpoint : first;
      if (std::exchange(last_partners[{endpoint, direction}], partner) != partner)
        series.endpoints[{endpoint, direction}].add(couples[i].run, log_time - usual);
    }
  }
}

class LinkHistory {
 public:
  LinkHistory(const HistoryBuilder& builder, const LinkSeries& series, bool names_path,
              double chance)
      : builder_(builder),
        series_(series),
        levels_(*series.example),
        chance_(chance),
        matrix_{levels_.op, levels_.test, levels_.is_local} {
    if (names_path) matrix_.path = {levels_.backend, levels_.memory};
  }

  void run(std::map<std::string, HostHistory>& hosts) {
    Found found;
    const history_subject::AllPairs all{matrix_};
    builder_.cover(all, series_.all.runs,
                   follow(series_.all, about(all), chance_ / 2, builder_.least, found));
    draw(all, !found[0].empty());
    const auto parts = static_cast<double>(series_.rails.size() + series_.endpoints.size());
    for (const auto& [rail, series] : series_.rails) {
      const std::string name(rail.substr(rail.empty() ? 0 : 1));
      Event event = about(history_subject::Rail{matrix_, name});
      event.rail = name;
      follow(series, event, chance_ / 2 / parts, builder_.least, found);
    }
    const bool is_measured = builder_.is_still_measured(series_.all.runs);
    std::array<std::map<Moment, std::vector<EndpointEvent>>, 3> moments;
    for (const auto& [key, series] : series_.endpoints) {
      Found own;
      // as_one() gives these events their subjects.
      follow(series, about({}), chance_ / 2 / parts, std::min(least_sinking, builder_.least), own);
      note_on(hosts[Endpoint(key.first).host().str()], series, own[0]);
      for (std::size_t list = 0; list < own.size(); ++list) {
        for (Event& event : own.at(list)) {
          if (std::abs(std::log(event.time_ratio.value())) < builder_.least) continue;
          // A host that alone is missing was drained.
          event.is_lost = event.is_lost && !is_measured;
          // No two drifts start in just the same run.
          const Moment moment{event.kind == EventKind::drift ? key.first : "",
                              event.kind == EventKind::drift ? 0 : event.run,
                              event.kind,
                              event.is_worse(),
                              event.recovered,
                              event.is_current};
          moments.at(list)[moment].push_back({key.first, key.second, std::move(event)});
        }
      }
    }
    History& history = builder_.history;
    for (std::size_t list = 0;
         std::vector<Event> * events : {&history.changes, &history.outliers, &history.undecided}) {
      std::ranges::move(found.at(list), std::back_inserter(*events));
      for (const auto& [moment, together] : moments.at(list++)) add_together(together, *events);
    }
  }

 private:
  using Found = std::array<std::vector<Event>, 3>;  // changes, outliers and possible steps
  using Moment =
      std::tuple<std::string_view, std::size_t, EventKind, bool, std::optional<std::size_t>, bool>;
  struct EndpointEvent {
    std::string_view endpoint;
    Direction direction;
    Event event;
  };

  [[nodiscard]] Event about(history_subject::Any subject) const {
    return {.op = levels_.op,
            .subject = std::move(subject),
            .min_bytes = levels_.bytes,
            .max_bytes = levels_.bytes};
  }

  // Gives the resolution.
  double follow(const RunSeries& series, const Event& event, double chance, double least,
                Found& found) const {
    if (series.runs.size() < least_runs) return HUGE_VAL;
    const ChangePoints points = change_points_of(series.figures, builder_.least, {chance});
    // Where hosts take turns in runs of two, one slow host comes and goes in every figure.
    if (std::optional<Event> recurring = builder_.recurring_in(series, event, chance);
        recurring && series_.couples.empty()) {
      found[0].push_back(std::move(*recurring));
      return points.resolution;
    }
    std::ranges::move(builder_.changes_in(series, points, event, least),
                      std::back_inserter(found[0]));
    for (const Move& spike : points.spikes)
      found[1].push_back(builder_.event_of(series, spike, event, EventKind::outlier));
    if (points.possible_step)
      found[2].push_back(builder_.event_of(series, *points.possible_step, event, EventKind::step));
    return points.resolution;
  }

  void note_on(HostHistory& host, const RunSeries& series,
               const std::vector<Event>& changes) const {
    if (const auto first = std::ranges::find_if(changes, &Event::is_current);
        first != changes.end()) {
      const double ratio = first->time_ratio_now.value_or(first->time_ratio.value());
      if (first->kind == EventKind::recurring) {
        host.recurring_ratio = std::max(host.recurring_ratio.value_or(1), ratio);
      } else if (ratio > host.sinking_ratio.value_or(1)) {
        host.sinking_ratio = ratio;
        host.has_sunk_gradually =
            first->is_gradual || std::ranges::count(changes, true, &Event::is_current) > 1;
      }
    }
    for (std::size_t i = 0; i < series.runs.size(); ++i) {
      HostHistory::Visit& visit = host.visits.emplace_back(HostHistory::Visit{series.runs[i]});
      (levels_.is_latency() ? visit.latency_ratio : visit.time_ratio) =
          static_cast<float>(std::exp(series.figures[i]));
    }
  }

  [[nodiscard]] Event as_one(std::span<const EndpointEvent> together) const {
    Event whole = together[0].event;
    std::vector<std::string> endpoints;
    double sum = 0;
    bool is_one_way = together[0].direction != Direction::both;
    for (const auto& [endpoint, direction, event] : together) {
      if (endpoints.empty() || endpoints.back() != endpoint) endpoints.emplace_back(endpoint);
      const std::string_view host = Endpoint(endpoint).host().view();
      if (whole.hosts.empty() || whole.hosts.back() != host) whole.hosts.emplace_back(host);
      is_one_way = is_one_way && direction == together[0].direction;
      sum += std::log(event.time_ratio.value());
    }
    std::ranges::sort(endpoints, natural_less);
    std::ranges::sort(whole.hosts, natural_less);
    whole.time_ratio = std::exp(sum / static_cast<double>(together.size()));
    whole.subject = history_subject::Endpoints{
        matrix_, std::move(endpoints), is_one_way ? together[0].direction : Direction::both};
    return whole;
  }

  void add_together(const std::vector<EndpointEvent>& together, std::vector<Event>& events) const {
    const Event whole = as_one(together);
    if (whole.hosts.size() == 1 || std::ssize(whole.hosts) > most_hosts_told_apart)
      return events.push_back(whole);
    for (const std::string& host : whole.hosts) {
      std::vector<EndpointEvent> own;
      std::ranges::copy_if(together, std::back_inserter(own), [&](const EndpointEvent& one) {
        return Endpoint(one.endpoint).host().view() == host;
      });
      events.push_back(as_one(own));
    }
  }

  void draw(const history_subject::AllPairs& subject, bool has_changed) const {
    TrendLine line{subject, !levels_.is_latency(), has_changed};
    for (std::size_t i = 0; i < series_.all.runs.size(); ++i)
      line.points.emplace_back(series_.all.runs[i],
                               std::exp((line.is_rate ? -1 : 1) * series_.all.figures[i]));
    if (line.points.size() >= least_runs) builder_.history.trends.push_back(std::move(line));
  }

  const HistoryBuilder& builder_;
  const LinkSeries& series_;
  const Levels& levels_;
  double chance_;
  history_subject::Matrix matrix_;
};

}  // namespace

void follow_links(const HistoryBuilder& builder, double chance) {
  std::map<std::tuple<BackendKind, MemoryKind, Operation, int, std::string_view, bool>, LinkSeries>
      matrices;
  std::set<std::pair<BackendKind, MemoryKind>> paths;
  for (std::size_t run = 0; run < builder.runs.size(); ++run) {
    for (const Levels& levels : builder.runs[run].levels) {
      add_levels(levels, run,
                 matrices[{levels.backend, levels.memory, levels.op, levels.test.ranks,
                           levels.test.label.view(), levels.is_local}]);
      paths.emplace(levels.backend, levels.memory);
    }
  }
  std::map<std::string, HostHistory> hosts;
  for (auto& [key, series] : matrices) {
    add_couples(series);
    LinkHistory(builder, series, paths.size() > 1, chance / static_cast<double>(matrices.size()))
        .run(hosts);
  }
  for (auto& [name, host] : hosts) {
    host.host = name;
    builder.history.hosts.push_back(std::move(host));
  }
}

}  // namespace commgauge
