// Time against nodes: what was measured, and where the model goes from there.
#include <algorithm>
#include <set>

#include "commgauge/error.hpp"
#include "report/html/chart.hpp"
#include "report/html/sections.hpp"
#include "results/variant.hpp"

namespace commgauge::html {
namespace {

// The model is drawn as far as it is trusted: 8 times the largest run.
constexpr int doublings_ahead = 3;

bool is_placed(const Record& record) {
  return family_of(record.op) == Family::collective && record.nodes && record.ranks > 1 &&
         record.time_us > 0 && record.method->stride.value_or(1) == 1 && !record.phase &&
         is_typical(record) && (record.bytes > 0 || has(record.op, trait::sizeless));
}

// The runs that have as many ranks on each node as the largest, by their nodes and ranks.
std::map<std::pair<int, int>, Results> series_of(const Results& results, const CostModel& model,
                                                 Operation op, const Shape& largest) {
  std::map<std::pair<int, int>, Results> runs;
  for (const Record& record : results.records) {
    const Shape shape{std::clamp(record.nodes.value_or(1), 1, record.ranks), record.ranks};
    if (record.op == op && record.backend == model.backend() && record.memory == model.memory() &&
        shape.ranks_per_node() == largest.ranks_per_node())
      runs[{shape.nodes, shape.ranks}].records.push_back(record);
  }
  return runs;
}

// The smallest, a middle and the largest.
std::set<Bytes> sizes_to_show(const Results& run) {
  std::vector<Bytes> sizes;
  for (const Record& record : run.records) sizes.push_back(record.bytes);
  std::ranges::sort(sizes);
  return {sizes.front(), sizes[sizes.size() * 2 / 3], sizes.back()};
}

Point point_of(const Shape& shape, const Estimate& time) {
  Point point{static_cast<double>(shape.nodes),
              time.time_us,
              {},
              describe(shape),
              format_time(time.time_us),
              std::string(name_of(time.basis)),
              time.basis != Basis::measured};
  if (time.basis != Basis::extrapolated) return point;
  point.range = {time.low_us, time.high_us};
  point.value += fmt::format(" ({} to {})", format_time(time.low_us), format_time(time.high_us));
  return point;
}

Html chart_of(const Results& results, const CostModel& model, Operation op,
              const std::string& prefix) {
  const std::vector<Shape> shapes = model.shapes(op);
  if (shapes.empty()) return {};
  const Shape largest = shapes.back();
  const auto runs = series_of(results, model, op, largest);
  if (runs.empty() || runs.begin()->first.first == largest.nodes) return {};
  const Results& last = runs.rbegin()->second;
  Chart chart{with_path(prefix + std::string(name_of(op)), last.records[0]),
              largest.ranks_per_node() == 1
                  ? "nodes, with one rank each"
                  : fmt::format("nodes, with {} ranks each", largest.ranks_per_node()),
              "time", Axis::count, Axis::time_us};
  const std::set<Bytes> sizes = sizes_to_show(last);
  for (const Bytes bytes : sizes) {
    const std::string name =
        has(op, trait::sizeless) ? std::string(name_of(op)) : format_memory(bytes);
    chart.lines.push_back({name, chart.lines.size() / 2});
    Line& ahead =
        chart.lines.emplace_back(Line{name + ", predicted", chart.lines.size() / 2, true});
    for (int step = 0; step <= doublings_ahead; ++step) {
      const Shape shape{largest.nodes << step, largest.ranks << step};
      try {
        ahead.points.push_back(point_of(shape, model.price(op, shape, bytes)));
      } catch (const InputError&) {
        break;  // NVLink joins no more hosts, and these runs say nothing of the NICs
      }
    }
  }
  for (const auto& [group, run] : runs) {
    // A model of its own, so that a point costs the same however many others there are.
    const CostModel own(run);
    const Shape shape{group.first, group.second};
    const auto [least, most] = std::ranges::minmax(run.records, {}, &Record::bytes);
    for (std::size_t i = 0; const Bytes bytes : sizes) {
      Line& line = chart.lines[2 * i++];
      if (bytes >= least.bytes && bytes <= most.bytes)
        line.points.push_back(point_of(shape, own.price(op, shape, bytes)));
    }
  }
  if (const auto test = model.backtest(op, largest)) {
    chart.note =
        fmt::format("From the smaller runs alone, the model is off by {:.0f}% on {} nodes.",
                    100 * test->median_error, test->shape.nodes);
  }
  return draw(chart);
}

Html charts_of(const Results& placed, const std::string& prefix) {
  if (std::ranges::none_of(placed.records, [](const Record& record) { return record.nodes > 1; }))
    return {};
  const CostModel model(placed);
  Html charts;
  for (std::size_t op = 0; op < names_of(Operation{}).size(); ++op)
    charts += chart_of(placed, model, static_cast<Operation>(op), prefix);
  return charts;
}

}  // namespace

Html scaling_charts(const Datasets& datasets) {
  Html charts;
  Results together;
  for (const Dataset& dataset : datasets) {
    Results placed{dataset.results.provenance};
    std::ranges::copy_if(dataset.results.records, std::back_inserter(placed.records), is_placed);
    charts += charts_of(placed, prefix_of(dataset, datasets));
    append(together, std::move(placed));
  }
  // A log for each number of nodes is one series.
  if (charts.empty() && datasets.size() > 1) charts = charts_of(together, "");
  if (charts.empty()) return charts;
  return Html{
             R"(<p class="note">Filled markers are measured, and hollow ones on a solid line lie between two measured sizes. )"
             "Dashed lines are the fitted model, with its 80% range.</p>"} +
         grid_of(charts);
}

}  // namespace commgauge::html
