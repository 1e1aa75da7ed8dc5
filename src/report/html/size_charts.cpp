// Bandwidth, time and ratios against size.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/matrix/link_matrix.hpp"
#include "commgauge/text.hpp"
#include "report/html/chart.hpp"
#include "report/html/sections.hpp"
#include "results/variant.hpp"

namespace commgauge::html {
namespace {

constexpr std::size_t most_points = 64;

using Subject = std::tuple<Operation, BackendKind, MemoryKind>;
using Sweep = std::map<Bytes, std::vector<const Record*>>;
using Sweeps = std::map<std::pair<Variant, std::size_t>, Sweep>;  // the number is the dataset's

std::map<Subject, Sweeps> sweeps_of(const Datasets& datasets) {
  std::map<Subject, Sweeps> all;
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    for (const Record& record : datasets[i].results.records) {
      if (!(record.time_us > 0) || record.op == Operation::messages || record.recheck == true ||
          (record.bytes == 0 && !has(record.op, trait::sizeless))) {
        continue;
      }
      all[{record.op, record.backend, record.memory}][{variant_of(record), i}][record.bytes]
          .push_back(&record);
    }
  }
  // Many pairs at one size are what the heat map shows.
  for (auto& [subject, sweeps] : all) {
    std::erase_if(sweeps, [](const auto& entry) {
      const auto& repeats = entry.second.begin()->second;
      return entry.first.first.is_pair && entry.second.size() < 3 &&
             std::ranges::any_of(repeats, [&](auto* one) { return one->src != repeats[0]->src; });
    });
  }
  std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
  return all;
}

std::string title_of(const Subject& subject) {
  const auto [op, backend, memory] = subject;
  return fmt::format("{} ({})", name_of(op), describe_path({.backend = backend, .memory = memory}));
}

// A line is named by its shape, and by whatever else tells it from the others.
std::string describe(const Variant& variant, const Sweeps& among) {
  std::string text = count_of(static_cast<std::size_t>(variant.ranks), "rank");
  if (variant.nodes) text += " on " + count_of(static_cast<std::size_t>(*variant.nodes), "node");
  if (variant.concurrent) text += fmt::format(", {} at once", *variant.concurrent);
  const Traits own = traits_of(variant);
  std::vector<bool> varies(own.size());
  for (const auto& [key, sweep] : among) {
    const Traits other = traits_of(key.first);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const bool is_rival = key.first.ranks == variant.ranks && key.first.nodes == variant.nodes;
      varies[i] = varies[i] || (own[i] != other[i] && (is_rival || own[i].first == "type"));
    }
  }
  const Traits usual = traits_of({.reduction = Reduction::sum});
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto& [name, value] = own[i];
    const bool has_default = name == "placement" || name == "calls" || name == "reduction";
    if (value.empty() || name == "groups" || !(has_default ? own[i] != usual[i] : varies[i]))
      continue;
    text += ", " + commgauge::describe(own[i]);
  }
  return text;
}

// One record's own interval, or the middle 80% of several.
Point time_of(Bytes bytes, const std::vector<const Record*>& repeats) {
  std::vector<double> times(repeats.size());
  std::ranges::transform(repeats, times.begin(), [](auto* one) { return one->time_us.value(); });
  std::ranges::sort(times);
  Point point{static_cast<double>(std::max<Bytes>(bytes, 1)), quantile(times, 0.5)};
  const Record& first = *repeats[0];
  if (repeats.size() > 1) {
    point.range = {quantile(times, 0.1), quantile(times, 0.9)};
  } else if (first.time_low_us > 0 && first.time_high_us > 0) {
    point.range = {first.time_low_us.value(), first.time_high_us.value()};
  }
  return point;
}

template <class T>
void thin_out(std::vector<T>& items, std::size_t most) {
  if (items.size() <= most) return;
  std::vector<T> kept;
  for (std::size_t i = 0; i < most; ++i) {
    kept.push_back(items[most == 1 ? items.size() - 1 : i * (items.size() - 1) / (most - 1)]);
  }
  items = std::move(kept);
}

// As many variants as have a colour, each with all of its datasets.
std::vector<Variant> variants_shown(const Sweeps& sweeps, std::size_t most, std::string& note) {
  std::vector<Variant> variants;
  for (const auto& [key, sweep] : sweeps) {
    if (variants.empty() || variants.back() != key.first) variants.push_back(key.first);
  }
  const std::size_t all = variants.size();
  if (all > most && !std::ranges::all_of(variants, &Variant::in_place)) {
    std::erase_if(variants, [](const Variant& variant) { return variant.in_place; });
  }
  thin_out(variants, most);
  if (variants.size() < all) {
    note = fmt::format("{} of {} variants; commgauge show prints all.", variants.size(), all);
  }
  return variants;
}

void add_sweep(const Sweep& sweep, const Line& style, RateUnit unit, Chart& rates, Chart& times) {
  Line& rate_line = rates.lines.emplace_back(style);
  Line& time_line = times.lines.emplace_back(style);
  for (const auto& [bytes, repeats] : sweep) {
    Point time = time_of(bytes, repeats);
    const Record& first = *repeats[0];
    const double volume = in_unit(busbw_GBps(first).value_or(0), unit) * first.time_us.value();
    time.tip = fmt::format("{} | {} | {}", style.name, format_memory(bytes), format_time(time.y));
    if (time.range) {
      time.tip +=
          fmt::format(" ({} to {})", format_time(time.range->low), format_time(time.range->high));
    }
    if (volume > 0) {
      time.tip += fmt::format(" | {} {}", format_number(volume / time.y), name_of(unit));
      Point& rate = rate_line.points.emplace_back(Point{time.x, volume / time.y, {}, time.tip});
      if (time.range) rate.range = {volume / time.range->high, volume / time.range->low};
    }
    time_line.points.push_back(std::move(time));
  }
  thin_out(rate_line.points, most_points);
  thin_out(time_line.points, most_points);
}

}  // namespace

Html size_charts(const Datasets& datasets, RateUnit unit) {
  Html charts;
  for (const auto& [subject, sweeps] : sweeps_of(datasets)) {
    const bool is_collective = family_of(std::get<0>(subject)) == Family::collective;
    Chart rates{title_of(subject) + ": bandwidth", "size",
                fmt::format("{}bandwidth, {}", is_collective ? "bus " : "", name_of(unit))};
    Chart times{title_of(subject) + ": time", "size", "time", Axis::bytes, Axis::time_us};
    // Two datasets are solid and dashed in one colour; more have colours of their own.
    const bool are_two = datasets.size() == 2;
    std::set<std::size_t> present;
    for (const auto& [key, sweep] : sweeps) present.insert(key.second);
    const std::size_t colours_each = are_two ? 1 : present.size();
    std::size_t colour = 0;
    for (const Variant& variant :
         variants_shown(sweeps, most_datasets / colours_each, rates.note)) {
      for (const std::size_t i : present) {
        const auto found = sweeps.find({variant, i});
        if (found == sweeps.end()) continue;
        add_sweep(found->second,
                  {prefix_of(datasets[i], datasets) + describe(variant, sweeps),
                   are_two ? colour : colour++, are_two && i == 0},
                  unit, rates, times);
      }
      colour += are_two ? 1 : 0;
    }
    charts += grid_of(draw(rates) + draw(times));
  }
  if (charts.empty()) return charts;
  return Html{
             R"(<p class="note">A band is the 95% interval of one measurement, or the middle 80% of )"
             "several launches or pairs.</p>"} +
         charts;
}

Html ratio_charts(const Datasets& sides, double threshold) {
  Html charts;
  for (const auto& [subject, sweeps] : sweeps_of(sides)) {
    std::array<std::vector<Variant>, 2> variants;
    for (const auto& [key, sweep] : sweeps) variants.at(key.second).push_back(key.first);
    Sweeps after;
    std::map<Variant, const Sweep*> before_of;
    for (std::size_t i = 0; const auto& other : counterparts(variants[1], variants[0])) {
      const Variant& own = variants[1][i++];
      if (!other) continue;
      after[{own, 1}] = sweeps.at({own, 1});
      before_of[own] = &sweeps.at({variants[0][*other], 0});
    }
    Chart chart{title_of(subject), "size", "time after / before", Axis::bytes, Axis::ratio};
    chart.zone = {1 / (1 + threshold), 1 + threshold};
    for (const Variant& variant : variants_shown(after, most_datasets, chart.note)) {
      const Sweep& before = *before_of.at(variant);
      Line line{describe(variant, after), chart.lines.size()};
      for (const auto& [bytes, repeats] : after.at({variant, 1})) {
        if (!before.contains(bytes)) continue;
        const Point old = time_of(bytes, before.at(bytes));
        const Point now = time_of(bytes, repeats);
        line.points.push_back(
            {now.x,
             now.y / old.y,
             {},
             fmt::format("{} | {} | {} to {} | {:+.1f}%", line.name, format_memory(bytes),
                         format_time(old.y), format_time(now.y), 100 * (now.y / old.y - 1))});
      }
      thin_out(line.points, most_points);
      chart.lines.push_back(std::move(line));
    }
    charts += draw(chart);
  }
  if (charts.empty()) return charts;
  return Html{R"(<p class="note">The ratio of median times: above 1 is slower. The shaded zone is )"
              "within the threshold.</p>"} +
         grid_of(charts);
}

}  // namespace commgauge::html
