// Line charts as SVG. Every axis is logarithmic, but that of runs.
#pragma once

#include <optional>

#include "commgauge/units.hpp"
#include "report/html/markup.hpp"
#include "results/statistics.hpp"

namespace commgauge::html {

struct Point {
  double x = 0;
  double y = 0;
  std::optional<Interval> range;
  std::string place;         // its x in words, such as "1 MiB"
  std::string value;         // its y
  std::string remark;        // what only the hover text has room for
  bool is_estimate = false;  // its marker is hollow
};

struct Line {
  std::string name;
  std::size_t colour = 0;
  bool is_dashed = false;
  std::vector<Point> points;  // by ascending x; all figures above 0
};

enum class Axis : std::uint8_t { bytes, count, time_us, number, ratio, runs };

struct Chart {
  std::string title;
  std::string x_title;
  std::string y_title;
  Axis x_axis = Axis::bytes;
  Axis y_axis = Axis::number;
  std::vector<Line> lines;
  std::optional<Interval> zone;  // of y, which is shaded
  std::string note;
  bool shows_peak = false;
  std::vector<std::string> run_labels;  // for an axis of runs, which count from 0
};

// With a table of its values under it. Nothing if it has no point.
Html draw(const Chart& chart);

}  // namespace commgauge::html
