#include <cmath>
#include "report/history.hpp"
#include "report/html/chart.hpp"
#include "report/html/sections.hpp"
#include "results/text.hpp"
#include "words/history/history_words.hpp"

namespace commgauge::html {
namespace {

constexpr std::size_t most_trends = 24;
constexpr std::size_t most_map_columns = 400;
constexpr std::size_t most_map_rows = 512;

std::string short_title(const RunStamp& run) {
  if (run.time_s) return format_date(*run.time_s).substr(0, 10);
  const std::string name = printable(run.name.substr(run.name.rfind('/') + 1));
  return name.size() > 16 ? printable("…" + name.substr(name.size() - 15)) : name;
}

// Absent for links, and for an operation without sizes.
std::optional<std::pair<Bytes, Bytes>> sizes_drawn_in(const TrendLine& line) {
  const auto* const sweep = std::get_if<history_subject::Sweep>(&line.subject);
  return sweep == nullptr ? std::nullopt : sweep->sizes;
}

Html trend_charts(const History& history, RateUnit unit) {
  std::vector<const TrendLine*> lines;
  for (const TrendLine& line : history.trends) lines.push_back(&line);
  std::ranges::stable_sort(lines, std::greater(), [](const TrendLine* line) {
    return std::pair(line->has_changed, !sizes_drawn_in(*line));
  });
  std::vector<std::string> labels;
  for (const RunStamp& run : history.runs) labels.push_back(short_title(run));
  Html charts;
  for (const TrendLine* trend : std::span(lines).first(std::min(lines.size(), most_trends))) {
    const auto sizes = sizes_drawn_in(*trend);
    Line line{sizes ? describe_size_range(*sizes) : "a typical pair", trend->has_changed ? 5U : 0U};
    for (const auto& [run, figure] : trend->points) {
      line.points.push_back({static_cast<double>(run),
                             trend->is_rate ? in_unit(figure, unit) : figure, std::nullopt,
                             title_of(history.runs[run]),
                             trend->is_rate ? format_rate(figure, unit) : format_time(figure)});
    }
    charts += draw(
        Chart{.title = describe_without_sizes(trend->subject),
              .x_title = "run",
              .y_title = trend->is_rate ? std::string(name_of(unit)) : "time",
              .x_axis = Axis::runs,
              .y_axis = trend->is_rate ? Axis::number : Axis::time_us,
              .lines = {line},
              .note = sizes && sizes->first < sizes->second
                          ? "Each point is the geometric mean of the times at these message sizes."
                          : "",
              .run_labels = labels});
  }
  return grid_of(charts) +
         (lines.size() > most_trends
              ? fill(
                    R"(<p class="note">{} more charts are not drawn. The results that changed come first.</p>)",
                    lines.size() - most_trends)
              : Html{});
}

// From the best to the worst. A cell that stands for several runs shows their worst.
struct Shade {
  const char* style;
  const char* meaning;
  double least_ratio;
};
constexpr std::array shades{
    Shade{"like", "as fast as the other hosts", 0}, Shade{"slight", "at least 3% slower", 1.03},
    Shade{"marked", "at least 10% slower", 1.1}, Shade{"blamed", "at fault", HUGE_VAL}};

Html map_row(const HostHistory& host, const History& history, double y, double row_height) {
  constexpr double map_left = 130;
  const std::size_t runs = history.runs.size();
  const std::size_t columns = std::min(runs, most_map_columns);
  std::vector<int> cells(columns, -1);
  for (const HostHistory::Visit& visit : host.visits) {
    int& cell = cells[visit.run * columns / runs];
    for (int shade = 0; const Shade& one : shades) {
      if (visit.is_blamed || visit.time_ratio >= one.least_ratio) cell = std::max(cell, shade);
      ++shade;
    }
  }
  const double cell_width = (1000 - map_left) / static_cast<double>(columns);
  Html row = row_height < 10 ? Html{}
                             : fill(R"(<text class="y" x="{}" y="{}">{}</text>)", map_left - 6,
                                    y + row_height - 3, printable(host.host.substr(0, 20)));
  for (std::size_t first = 0, last = 0; first < columns; first = last) {
    while (last < columns && cells[last] == cells[first]) ++last;
    if (cells[first] < 0) continue;
    const Shade& shade = shades.at(static_cast<std::size_t>(cells[first]));
    const auto first_run = [&](std::size_t column) {
      return (column * runs + columns - 1) / columns;
    };
    const std::string from = short_title(history.runs[first_run(first)]);
    const std::string to = short_title(history.runs[first_run(last) - 1]);
    row += fill(
        R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}" data-tip="{} | {} | {}"/>)",
        shade.style, map_left + cell_width * static_cast<double>(first), y,
        cell_width * static_cast<double>(last - first),
        row_height < 10 ? row_height : row_height - 1, host.host,
        from == to ? from : from + " to " + to, shade.meaning);
  }
  return row;
}

Html host_map(const History& history) {
  if (history.hosts.empty()) return {};
  Html rows;
  double y = 0;
  for (const HostHistory& host :
       std::span(history.hosts).first(std::min(history.hosts.size(), most_map_rows))) {
    const double row_height = host.state != HostState::fine || history.hosts.size() <= 48 ? 14 : 1;
    rows += map_row(host, history, y, row_height);
    y += row_height;
  }
  Html legend;
  for (const Shade& shade : shades)
    legend += fill(R"(<li><i class="swatch {}"></i>{}</li>)", shade.style, shade.meaning);
  return fill(
      R"(<figure><figcaption>Each host's bandwidth in each run, compared with the other hosts</figcaption>)"
      R"(<svg class="nights" role="img" aria-label="Each host in each run" viewBox="0 0 1000 {}">{})"
      R"(<text x="130" y="{}">{}</text><text class="y" x="1000" y="{}">{}</text></svg><ul class="legend">{}</ul>)"
      R"(<p class="note">The worst hosts come first. A gap means that the run did not measure that host.{}</p></figure>)",
      y + 20, rows, y + 15, short_title(history.runs.front()), y + 15,
      short_title(history.runs.back()), legend,
      history.hosts.size() > most_map_rows
          ? fmt::format(" {} more hosts are not drawn.", history.hosts.size() - most_map_rows)
          : "");
}

// The latest first.
std::vector<std::string> told(const std::vector<Event>& events, const History& history,
                              bool only_current = false) {
  std::vector<std::string> sentences;
  for (const Event& event : events) {
    if (only_current && !event.is_current) continue;
    const std::string step = next_step_of(event, history);
    sentences.push_back(describe_in_full(event, history) +
                        (step.empty() ? "" : " What to do: " + step));
  }
  std::ranges::reverse(sentences);
  return sentences;
}

}  // namespace

std::string history_page(const History& history, std::string_view title, RateUnit unit) {
  const TrendWords words = describe_verdict(history);
  const bool has_caveat = history.latest_fault != nullptr;
  const Html body =
      fill("<p>{} {}</p>", words.conclusion, words.scope) +
      list_of(told(history.changes, history, true), 8) +
      list_of(told(history.outliers, history, true), 4) +
      list_of(told(history.undecided, history), 4) +
      (words.next_step.empty() ? Html{} : fill("<p>What to do: {}</p>", words.next_step)) +
      coverage_list(describe_coverage(history, unit));
  return page_of(title,
                 banner(has_caveat ? Tone::doubtful : tone_of(history.verdict),
                        upper_case(name_of(history.verdict)), body),
                 {{"Hosts", table_of(host_rows(history), "llrrl", 20) + host_map(history)},
                  {"Trends", trend_charts(history, unit)},
                  {"All changes", list_of(told(history.changes, history))},
                  {"Single bad runs", list_of(told(history.outliers, history), 10)}});
}

}  // namespace commgauge::html
