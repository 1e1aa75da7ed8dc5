// Bandwidth, time and ratios against size.
#include <algorithm>
#include <map>
#include <set>

#include <bit>
#include <functional>
#include "report/html/chart.hpp"
#include "report/html/sections.hpp"
#include "results/text.hpp"
#include "results/variant.hpp"

namespace commgauge::html {
namespace {

// For one operation. More than this is a sweep for a spreadsheet.
constexpr std::size_t most_charts = 4;

using Subject = std::tuple<Operation, std::string>;  // and its path
using Sweep = std::map<Bytes, std::vector<const Record*>>;
using Sweeps = std::map<std::pair<Variant, std::size_t>, Sweep>;  // the number is the dataset's

std::map<Subject, Sweeps> sweeps_of(const Datasets& datasets) {
  std::map<Subject, Sweeps> all;
  std::map<std::tuple<BackendKind, MemoryKind, std::optional<bool>, std::string_view>, std::string>
      paths;
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    for (const Record& record : datasets[i].results.records) {
      if (!(record.time_us > 0) || record.op == Operation::messages || is_recheck(record) ||
          record.method->congestion || (record.bytes == 0 && !has(record.op, trait::sizeless))) {
        continue;
      }
      const auto [path, is_new] =
          paths.try_emplace({record.backend, record.memory, record.method->backend_assumed,
                             record.method->test.view()});
      if (is_new) path->second = describe_path(record);
      all[{record.op, path->second}][{variant_of(record), i}][record.bytes].push_back(&record);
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
  const auto& [op, path] = subject;
  return path.empty() ? std::string(name_of(op)) : fmt::format("{} ({})", name_of(op), path);
}

// A line is named by its shape, and by whatever else tells it from the others.
class LineNames {
 public:
  explicit LineNames(const Sweeps& sweeps) {
    for (const auto& [key, sweep] : sweeps) {
      const Variant& variant = key.first;
      for (const auto& [name, value] : traits_of(variant))
        values_[place_of(variant, name)].insert(value);
    }
  }

  [[nodiscard]] std::string of(const Variant& variant) const {
    std::string text = count_of(static_cast<std::size_t>(variant.ranks), "rank");
    if (variant.nodes) text += " on " + count_of(static_cast<std::size_t>(*variant.nodes), "node");
    if (variant.concurrent) text += fmt::format(", {} at once", *variant.concurrent);
    const Traits usual = traits_of({.reduction = Reduction::sum});
    for (std::size_t i = 0; const NamedTrait& trait : traits_of(variant)) {
      const auto& [name, value] = trait;
      const bool is_unusual = trait != usual[i++];
      const bool has_default = name == "placement" || name == "calls" || name == "reduction";
      if (!value.empty() && name != "groups" &&
          (has_default ? is_unusual : values_.at(place_of(variant, name)).size() > 1))
        text += ", " + describe(trait);
    }
    return text;
  }

 private:
  using Place = std::tuple<std::string_view, int, std::optional<int>>;

  // A type is named wherever there are two, and the rest only among lines of one shape.
  static Place place_of(const Variant& variant, std::string_view trait) {
    return trait == "type" ? Place{trait, 0, {}} : Place{trait, variant.ranks, variant.nodes};
  }

  std::map<Place, std::set<std::string>> values_;
};

// Close sizes would round to one.
std::string exact_size(Bytes bytes) {
  const std::string rounded = format_memory(bytes);
  return std::has_single_bit(bytes) || bytes < kibibyte ? rounded
                                                        : fmt::format("{} ({} B)", rounded, bytes);
}

// One record's own interval, or the middle 80% of several.
Point time_of(Bytes bytes, const std::vector<const Record*>& repeats) {
  std::vector<double> times(repeats.size());
  std::ranges::transform(repeats, times.begin(), [](auto* one) { return one->time_us.value(); });
  std::ranges::sort(times);
  Point point{
      static_cast<double>(std::max<Bytes>(bytes, 1)), quantile(times, 0.5), {}, exact_size(bytes)};
  const Record& first = *repeats[0];
  if (repeats.size() > 1) {
    point.range = {quantile(times, 0.1), quantile(times, 0.9)};
  } else if (first.details->time_low_us > 0 && first.details->time_high_us > 0) {
    point.range = {first.details->time_low_us.value(), first.details->time_high_us.value()};
  }
  return point;
}

// The colours go to the variants where there are two datasets, which are then dashed and solid, and
// else to each variant of each dataset. Lines that outnumber them go on further charts.
using Key = Sweeps::key_type;
using Colours = std::vector<std::vector<Key>>;  // the lines of each

std::vector<Colours> charts_for(const Sweeps& sweeps, bool by_variant, std::string& note) {
  Colours colours;
  for (const auto& [key, sweep] : sweeps) {
    if (colours.empty() || !by_variant || colours.back()[0].first != key.first)
      colours.emplace_back();
    colours.back().push_back(key);
  }
  if (colours.size() <= most_datasets) return {colours};
  const auto is_plain = [](const std::vector<Key>& lines) { return !lines[0].first.in_place; };
  const std::size_t all = colours.size();
  const std::size_t most = most_charts * most_datasets;
  if (all > most && std::ranges::any_of(colours, is_plain))
    std::erase_if(colours, std::not_fn(is_plain));
  std::stable_partition(colours.begin(), colours.end(), is_plain);
  std::vector<Colours> charts;
  const std::size_t shown = std::min(colours.size(), most);
  for (std::size_t i = 0; i < shown; ++i) {
    const std::vector<Key>& lines =
        colours[shown == 1 ? 0 : i * (colours.size() - 1) / (shown - 1)];
    if (charts.empty() || charts.back().size() == most_datasets ||
        is_plain(charts.back()[0]) != is_plain(lines))
      charts.emplace_back();
    charts.back().push_back(lines);
  }
  if (shown < all)
    note =
        fmt::format("These charts have {} of {} variants; commgauge show prints all.", shown, all);
  return charts;
}

std::string with_range(const Point& point, const auto& format) {
  return point.range ? fmt::format("{} ({} to {})", format(point.y), format(point.range->low),
                                   format(point.range->high))
                     : format(point.y);
}

void add_sweep(const Sweep& sweep, const Line& style, RateUnit unit, Chart& rates, Chart& times) {
  Line& rate_line = rates.lines.emplace_back(style);
  Line& time_line = times.lines.emplace_back(style);
  const auto as_rate = [&](double value) {
    return fmt::format("{} {}", format_number(value), name_of(unit));
  };
  for (const auto& [bytes, repeats] : sweep) {
    Point time = time_of(bytes, repeats);
    time.value = with_range(time, format_time);
    const Record& first = *repeats[0];
    const double volume = in_unit(busbw_GBps(first).value_or(0), unit) * first.time_us.value();
    if (volume > 0) {
      Point& rate = rate_line.points.emplace_back(
          Point{time.x, volume / time.y, {}, time.place, "", format_time(time.y)});
      if (time.range) rate.range = {volume / time.range->high, volume / time.range->low};
      rate.value = with_range(rate, as_rate);
      time.remark = as_rate(rate.y);
    }
    time_line.points.push_back(std::move(time));
  }
}

// An operation without a size has one figure for each variant.
Html figure_of_table(const std::string& title, const std::vector<Row>& rows) {
  return rows.size() < 2 ? Html{}
                         : fill("<figure><figcaption>{}</figcaption>{}</figure>\n", title,
                                table_of(rows, "lr", 12));
}

// The second dataset's sweeps, each with the first's that it is held against.
std::map<Key, const Sweep*> counterparts_in(const Sweeps& sweeps) {
  std::map<decltype(Variant().kind()), std::array<std::vector<Variant>, 2>> kinds;
  for (const auto& [key, sweep] : sweeps)
    kinds[key.first.kind()].at(key.second).push_back(key.first);
  std::map<Key, const Sweep*> before_of;
  for (const auto& [kind, variants] : kinds) {
    for (std::size_t i = 0; const auto& other : counterparts(variants[1], variants[0])) {
      const Variant& own = variants[1][i++];
      if (other) before_of[{own, 1}] = &sweeps.at({variants[0][*other], 0});
    }
  }
  return before_of;
}

std::vector<Point> ratios_of(const Sweep& after, const Sweep& before) {
  std::vector<Point> points;
  for (const auto& [bytes, repeats] : after) {
    if (!before.contains(bytes)) continue;
    const Point old = time_of(bytes, before.at(bytes));
    const Point now = time_of(bytes, repeats);
    points.push_back({now.x,
                      now.y / old.y,
                      {},
                      now.place,
                      fmt::format("{:.2f}× the time", now.y / old.y),
                      fmt::format("from {} to {}", format_time(old.y), format_time(now.y))});
  }
  return points;
}

}  // namespace

Html size_charts(const Datasets& datasets, RateUnit unit) {
  Html all;
  for (const auto& [subject, sweeps] : sweeps_of(datasets)) {
    const Operation op = std::get<0>(subject);
    const LineNames names(sweeps);
    const auto name_of_line = [&](const Key& key) {
      return prefix_of(datasets[key.second], datasets) + names.of(key.first);
    };
    if (has(op, trait::sizeless)) {
      std::vector<Row> rows{{"on", "time"}};
      for (const auto& [key, sweep] : sweeps)
        rows.push_back(
            {name_of_line(key), with_range(time_of(0, sweep.begin()->second), format_time)});
      all += grid_of(figure_of_table(title_of(subject), rows));
      continue;
    }
    std::string note;
    for (const Colours& colours : charts_for(sweeps, datasets.size() == 2, note)) {
      const std::string title =
          title_of(subject) +
          (std::ranges::all_of(colours, [](auto& lines) { return lines[0].first.in_place; })
               ? ", in place"
               : "");
      Chart rates{
          .title = title + ": bandwidth",
          .x_title = "size",
          .y_title = fmt::format("{}bandwidth, {}",
                                 family_of(op) == Family::collective ? "bus " : "", name_of(unit)),
          .note = note,
          .shows_peak = true};
      Chart times{.title = title + ": time",
                  .x_title = "size",
                  .y_title = "time",
                  .y_axis = Axis::time_us,
                  .note = note};
      for (std::size_t colour = 0; colour < colours.size(); ++colour) {
        for (const Key& key : colours[colour])
          add_sweep(sweeps.at(key),
                    {name_of_line(key), colour, datasets.size() == 2 && key.second == 0}, unit,
                    rates, times);
      }
      all += grid_of(draw(rates) + draw(times));
    }
  }
  if (all.empty()) return all;
  return Html{
             R"(<p class="note">A band is the 95% interval of one measurement, or the middle 80% of )"
             "several launches or pairs.</p>"} +
         all;
}

Html ratio_charts(const Datasets& sides, double threshold) {
  Html all;
  for (const auto& [subject, sweeps] : sweeps_of(sides)) {
    const std::map<Key, const Sweep*> before_of = counterparts_in(sweeps);
    Sweeps after;
    for (const auto& [key, before] : before_of) after[key] = sweeps.at(key);
    const LineNames names(after);
    if (has(std::get<0>(subject), trait::sizeless)) {
      std::vector<Row> rows{{"on", "after against before", ""}};
      for (const auto& [key, sweep] : after) {
        for (const Point& point : ratios_of(sweep, *before_of.at(key)))
          rows.push_back({names.of(key.first), point.value, point.remark});
      }
      all += figure_of_table(title_of(subject), rows);
      continue;
    }
    std::string note;
    for (const Colours& colours : charts_for(after, true, note)) {
      Chart chart{title_of(subject),
                  "size",
                  "time after / time before",
                  Axis::bytes,
                  Axis::ratio,
                  {},
                  Interval{1 / (1 + threshold), 1 + threshold},
                  note};
      for (const std::vector<Key>& lines : colours) {
        const Key& key = lines[0];
        chart.lines.push_back({names.of(key.first), chart.lines.size(), false,
                               ratios_of(after.at(key), *before_of.at(key))});
      }
      all += draw(chart);
    }
  }
  if (all.empty()) return all;
  return Html{R"(<p class="note">The ratio of median times: above 1 is slower. The shaded zone is )"
              "within the threshold.</p>"} +
         grid_of(all);
}

}  // namespace commgauge::html
