#include "report/html/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace commgauge::html {
namespace {

constexpr double width = 480;
constexpr double height = 280;
constexpr double left = 70;
constexpr double right = width - 24;
constexpr double top = 18;
constexpr double bottom = height - 42;
constexpr std::size_t most_ticks = 7;
constexpr std::size_t most_markers = 64;
// One for every few pixels.
constexpr std::size_t stretches = 128;

std::string plain_number(double value) {
  const int digits = -static_cast<int>(std::floor(std::log10(value) + 1e-9));
  const bool has_two = std::abs(std::remainder(value * std::pow(10, digits), 1)) > 0.01;
  return fmt::format("{:.{}f}", value, std::clamp(digits + (has_two ? 1 : 0), 0, 12));
}

class Scale {
 public:
  Scale(Axis axis, double from, double to) : axis_(axis), from_(from), to_(to) {}

  void include(double value) {
    low_ = std::min(low_, place_of(value));
    high_ = std::max(high_, place_of(value));
  }
  // A narrow axis would make noise look like a change.
  void pad(double least_factor) {
    const double more =
        std::max(0.04 * (high_ - low_), (std::log(least_factor) - high_ + low_) / 2);
    low_ -= more;
    high_ += more;
  }
  [[nodiscard]] bool is_empty() const { return low_ > high_; }
  [[nodiscard]] double operator()(double value) const {
    return std::lerp(from_, to_, (place_of(value) - low_) / (high_ - low_));
  }

  [[nodiscard]] std::vector<double> ticks() const {
    const bool is_binary = axis_ == Axis::bytes || axis_ == Axis::count;
    if (axis_ == Axis::ratio && high_ - low_ < std::log(5)) {
      const std::vector<double> fine{0.5, 0.6,  0.7, 0.8,  0.9, 1, 1.1,
                                     1.2, 1.35, 1.5, 1.75, 2,   3, 4};
      return multiples(fine, 1e9);
    }
    std::vector<double> ticks = is_binary ? multiples({1}, 2) : multiples({1, 2, 5}, 10);
    if (!is_binary && ticks.size() < 2)
      return multiples({1, 1.2, 1.4, 1.6, 1.8, 2, 2.4, 2.8, 3.2, 4, 5, 6, 7, 8}, 10);
    for (const double power : {1, 2, 3, 5, 10, 20, 50}) {
      if (ticks.size() > most_ticks) ticks = multiples({1}, std::pow(is_binary ? 2 : 10, power));
    }
    if (is_binary) std::erase_if(ticks, [](double tick) { return tick < 1; });
    return ticks;
  }

  [[nodiscard]] std::string label(double value) const {
    if (axis_ == Axis::bytes) return format_memory(static_cast<Bytes>(std::round(value)));
    if (axis_ == Axis::ratio) return fmt::format("{:g}×", value);
    if (axis_ != Axis::time_us) return plain_number(value);
    if (value >= 1e6) return plain_number(value / 1e6) + " s";
    return value >= 1e3 ? plain_number(value / 1e3) + " ms" : plain_number(value) + " us";
  }

 private:
  [[nodiscard]] double place_of(double value) const {
    return axis_ == Axis::runs ? value : std::log(value);
  }

  [[nodiscard]] std::vector<double> multiples(const std::vector<double>& digits,
                                              double base) const {
    std::vector<double> values;
    const double step = std::log(base);
    for (auto power = static_cast<int>(std::floor(low_ / step)) - 1; power * step <= high_ + step;
         ++power) {
      for (const double digit : digits) {
        const double value = digit * std::pow(base, power);
        if (std::log(value) >= low_ && std::log(value) <= high_) values.push_back(value);
      }
    }
    return values;
  }

  Axis axis_;
  double from_;
  double to_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

// Shapes tell the lines apart where colours do not.
Html marker(std::size_t colour, double x, double y, const char* style = "") {
  constexpr std::array shapes{"m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0", "m-3-3h6v6h-6z",
                              "m0-4l4 7h-8z", "m0-4l4 4l-4 4l-4-4z", "m0 4l4-7h-8z"};
  return fill(R"(<path class="dot {}" d="M{:.1f} {:.1f}{}"/>)", style, x, y,
              shapes.at(colour % shapes.size()));
}

Html axes(const Chart& chart, const Scale& x, const Scale& y) {
  Html svg;
  if (chart.zone) {
    svg += fill(R"(<path class="zone" d="M{0} {2:.1f}H{1}V{3:.1f}H{0}z"/>)", left, right,
                y(chart.zone->low), y(chart.zone->high));
  }
  std::map<double, std::string> x_labels;
  for (const double tick : chart.x_axis == Axis::runs ? std::vector<double>() : x.ticks())
    x_labels[tick] = x.label(tick);
  for (std::size_t part = 1; part < 8 && !chart.run_labels.empty(); part += 2) {
    const std::size_t run = part * chart.run_labels.size() / 8;
    x_labels[static_cast<double>(run)] = chart.run_labels[run];
  }
  for (const auto& [tick, label] : x_labels) {
    svg += fill(R"(<path class="rule" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4}</text>)",
                x(tick), top, bottom, bottom + 16, label);
  }
  for (const double tick : y.ticks()) {
    svg +=
        fill(R"(<path class="rule" d="M{} {:.1f}H{}"/><text class="y" x="{}" y="{:.1f}">{}</text>)",
             left, y(tick), right, left - 6, y(tick) + 4, y.label(tick));
  }
  return svg + fill(R"(<path class="axis" d="M{} {}V{}H{}"/><text x="{}" y="{}">{}</text>)"
                    R"svg(<text transform="translate(11 {})rotate(-90)">{}</text>)svg",
                    left, top, bottom, right, (left + right) / 2, height - 6, chart.x_title,
                    (top + bottom) / 2, chart.y_title);
}

// Of a long line, the highest and the lowest point of each stretch, so that no spike is lost.
std::vector<const Point*> points_drawn(const Line& line, const Scale& x) {
  std::vector<const Point*> kept;
  const auto stretch_of = [&](const Point& point) {
    return std::floor((x(point.x) - left) / (right - left) * stretches);
  };
  const bool is_long = line.points.size() > 2 * stretches;
  for (auto first = line.points.begin(); first != line.points.end();) {
    const auto last = std::find_if(first + 1, line.points.end(), [&](const Point& point) {
      return !is_long || stretch_of(point) != stretch_of(*first);
    });
    const auto [low, high] = std::ranges::minmax_element(first, last, {}, &Point::y);
    kept.push_back(&*std::min(low, high));
    if (low != high) kept.push_back(&*std::max(low, high));
    first = last;
  }
  return kept;
}

Html draw(const Line& line, const std::vector<const Point*>& points, const Scale& x,
          const Scale& y) {
  std::string path;
  std::string upper;
  std::string lower;
  Html markers;
  for (const Point* point : points) {
    const auto at = [&](double value) {
      return fmt::format("{:.1f},{:.1f} ", x(point->x), y(value));
    };
    const Interval range = point->range.value_or(Interval{point->y, point->y});
    path += at(point->y);
    upper += at(range.high);
    lower.insert(0, at(range.low));
    const char* const style = points.size() > most_markers ? "faint"
                              : point->is_estimate         ? "estimate"
                                                           : "";
    markers += fill(R"(<g data-tip="{} | {} | {}{}{}">{}</g>)", line.name, point->place,
                    point->value, point->remark.empty() ? "" : " | ", point->remark,
                    marker(line.colour, x(point->x), y(point->y), style));
  }
  return fill(R"(<g class="c{}"><polygon points="{}"/><polyline class="{}" points="{}"/>{}</g>)",
              line.colour, upper + lower, line.is_dashed ? "dashed" : "", path, markers);
}

const Point& peak_of(const Line& line) {
  return *std::ranges::max_element(line.points, {}, &Point::y);
}

// A band's bounds are in the table.
std::string peak_text(const Point& peak) {
  return fmt::format("peak {} at {}", peak.value.substr(0, peak.value.find(" (")), peak.place);
}

Html legend_of(const Line& line, bool shows_peak) {
  return fill(
      R"(<li><svg class="c{}" viewBox="0 0 26 10"><polyline class="{}" points="0,5 26,5"/>{}</svg>{}<span class="next">{}</span></li>)",
      line.colour, line.is_dashed ? "dashed" : "", marker(line.colour, 13, 5), line.name,
      shows_peak ? ", " + peak_text(peak_of(line)) : "");
}

Html values_of(const Chart& chart) {
  std::map<std::pair<double, std::string_view>, Row> by_place;
  std::vector<Row> rows{{chart.x_title}};
  for (const Line& line : chart.lines) {
    for (const Point& point : line.points) {
      Row& row = by_place.try_emplace({point.x, point.place}, Row{point.place}).first->second;
      row.resize(chart.lines.size() + 1);
      row[rows[0].size()] = point.value + (point.is_estimate ? ", " + point.remark : "");
    }
    rows[0].push_back(line.name);
  }
  for (auto& [place, row] : by_place) rows.push_back(std::move(row));
  return folded("Values", table_of(rows, "r"));
}

}  // namespace

Html draw(const Chart& chart) {
  Scale x(chart.x_axis, left, right);
  Scale y(chart.y_axis, bottom, top);
  for (const Line& line : chart.lines) {
    for (const Point& point : line.points) {
      x.include(point.x);
      y.include(point.y);
      if (!point.range) continue;
      y.include(point.range->low);
      y.include(point.range->high);
    }
  }
  if (x.is_empty()) return {};
  if (chart.zone) {
    y.include(chart.zone->low);
    y.include(chart.zone->high);
  }
  for (const std::size_t end : {std::size_t{1}, chart.run_labels.size()}) {
    if (!chart.run_labels.empty()) x.include(static_cast<double>(end - 1));
  }
  x.pad(4);
  y.pad(chart.y_axis == Axis::ratio || chart.x_axis == Axis::runs ? 1.5 : 5);
  Html svg = axes(chart, x, y);
  Html solid;
  Html legend;
  std::string note = chart.note;
  const Point* peak = nullptr;
  bool is_thinned = false;
  for (const Line& line : chart.lines) {
    if (line.points.empty()) continue;
    const std::vector<const Point*> points = points_drawn(line, x);
    is_thinned = is_thinned || points.size() < line.points.size();
    // What is measured lies on top.
    (line.is_dashed ? svg : solid) += draw(line, points, x, y);
    legend += legend_of(line, chart.shows_peak && chart.lines.size() > 1);
    if (peak == nullptr || peak_of(line).y > peak->y) peak = &peak_of(line);
  }
  svg += solid;
  if (chart.shows_peak && peak != nullptr) {
    svg +=
        fill(R"(<text class="peak {}" x="{:.1f}" y="{:.1f}">{}</text>)",
             x(peak->x) > width / 2 ? "y" : "start", x(peak->x), y(peak->y) - 9, peak_text(*peak));
  }
  if (is_thinned)
    note += " Where points crowd, only the highest and lowest are drawn; the table has all.";
  return fill(
      R"(<figure><figcaption>{0}</figcaption><svg class="chart" role="img" aria-label="{0}" )"
      R"(viewBox="0 0 {1} {2}">{3}</svg><ul class="legend">{4}</ul><p class="note">{5}</p>{6}</figure>)"
      "\n",
      chart.title, width, height, svg, legend, note, values_of(chart));
}

}  // namespace commgauge::html
