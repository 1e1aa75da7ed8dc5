// Time against nodes: what was measured, and where the model goes from there.
#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/matrix/link_matrix.hpp"
#include "report/html/chart.hpp"
#include "report/html/sections.hpp"
#include "results/variant.hpp"

namespace commgauge::html {
namespace {

// The model is drawn as far as it is trusted: 8 times the largest run.
constexpr int doublings_ahead = 3;

// The smallest, a middle and the largest size that the largest run has.
std::set<Bytes> sizes_to_show(const Results& results, const CostModel& model, Operation op,
                              const Shape& largest) {
  std::vector<Bytes> sizes;
  for (const Record& record : results.records) {
    if (record.op == op && record.ranks == largest.ranks && record.time_us &&
        record.backend == model.backend() && record.memory == model.memory() &&
        (record.bytes > 0 || has(op, trait::sizeless))) {
      sizes.push_back(record.bytes);
    }
  }
  std::ranges::sort(sizes);
  if (sizes.empty()) return {};
  return {sizes.front(), sizes[sizes.size() * 2 / 3], sizes.back()};
}

Html chart_of(const Results& results, const CostModel& model, Operation op,
              const std::string& prefix) {
  std::vector<Shape> shapes = model.shapes(op);
  if (shapes.empty()) return {};
  const Shape largest = shapes.back();
  std::erase_if(shapes, [&](const Shape& shape) {
    return shape.ranks_per_node() != largest.ranks_per_node() || shape.sharing != largest.sharing;
  });
  if (shapes.front().nodes == largest.nodes) return {};
  Chart chart{fmt::format("{}{} ({})", prefix, name_of(op), describe_path(results.records[0])),
              fmt::format("nodes, with {} ranks each", largest.ranks_per_node()), "time",
              Axis::count, Axis::time_us};
  if (largest.ranks_per_node() == 1) chart.x_title = "nodes, with one rank each";
  for (const Bytes bytes : sizes_to_show(results, model, op, largest)) {
    const auto point_at = [&](const Shape& shape) {
      const Estimate time = model.price(op, shape, bytes);
      Point point{static_cast<double>(shape.nodes),
                  time.time_us,
                  {},
                  fmt::format("{} | {} | {}, {}", describe(shape), format_memory(bytes),
                              format_time(time.time_us), name_of(time.basis))};
      if (time.basis != Basis::extrapolated) return point;
      point.range = {time.low_us, time.high_us};
      point.tip += fmt::format(" ({} to {})", format_time(time.low_us), format_time(time.high_us));
      return point;
    };
    Line measured{format_memory(bytes), chart.lines.size() / 2};
    for (const Shape& shape : shapes) {
      if (Point point = point_at(shape); !point.range) measured.points.push_back(std::move(point));
    }
    Line ahead{"", measured.colour, true};
    for (int step = 0; step <= doublings_ahead; ++step) {
      ahead.points.push_back(
          point_at({largest.nodes << step, largest.ranks << step, largest.sharing}));
    }
    chart.lines.push_back(std::move(measured));
    chart.lines.push_back(std::move(ahead));
  }
  if (const auto test = model.backtest(op, largest)) {
    chart.note =
        fmt::format("From the smaller runs alone, the model is off by {:.0f}% on {} nodes.",
                    100 * test->median_error, test->shape.nodes);
  }
  return draw(chart);
}

}  // namespace

Html scaling_charts(const Datasets& datasets) {
  Html charts;
  for (const Dataset& dataset : datasets) {
    const auto spans_nodes = [](const Record& record) {
      return family_of(record.op) == Family::collective && record.nodes > 1 && record.ranks > 1 &&
             record.time_us > 0 && record.bytes > 0;
    };
    if (std::ranges::none_of(dataset.results.records, spans_nodes)) continue;
    Results placed{dataset.results.provenance};
    std::ranges::copy_if(
        dataset.results.records, std::back_inserter(placed.records),
        [](auto& record) { return record.nodes && family_of(record.op) == Family::collective; });
    const CostModel model(placed);
    for (std::size_t op = 0; op < names_of(Operation{}).size(); ++op) {
      charts += chart_of(placed, model, static_cast<Operation>(op), prefix_of(dataset, datasets));
    }
  }
  if (charts.empty()) return charts;
  return Html{
             R"(<p class="note">Solid lines are measured. Dashed ones are the fitted model, with its )"
             "80% range.</p>"} +
         grid_of(charts);
}

}  // namespace commgauge::html
