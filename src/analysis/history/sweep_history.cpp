// Operations over their sizes: which range changed, and when.
#include <cmath>

#include "analysis/compare/shifts.hpp"
#include "analysis/history/history_builder.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Of the chance of a false finding, the share of the whole sweep. Narrower ranges share the rest.
constexpr double whole_sweep_share = 0.4;

struct SweepSeries {
  Record example;
  std::map<Bytes, RunSeries> sizes;
};

class SweepHistory {
 public:
  SweepHistory(const HistoryBuilder& builder, const SweepSeries& sweep, SweepKey key, double chance)
      : builder_(builder), key_(std::move(key)), chance_(chance) {
    for (const auto& [bytes, series] : sweep.sizes) {
      if (series.runs.size() < least_runs) continue;
      rows_.push_back({bytes, &series, median(series.figures)});
      bad_nights_ += share_of_bad_nights(series.figures, builder.least) / real(sweep.sizes.size());
    }
    for_each_window(rows_.size(), [&](std::size_t, std::size_t) { ++windows_; });
  }

  void run() {
    if (rows_.empty()) return builder_.cover(history_subject::Sweep{key_}, {}, 0);
    align_rows();
    std::vector<Lead> leads;
    for_each_window(rows_.size(), [&](std::size_t first, std::size_t last) {
      add_leads({first, last}, leads);
    });
    std::ranges::stable_sort(leads, std::greater(), [](const Lead& lead) {
      return std::pair(-static_cast<int>(lead.sort), lead.move.strength);
    });
    for (const Lead& lead : leads) pursue(lead);
    add_recurring();
    if (!has_changed_) {
      draw({0, 1}, false);
      if (rows_.size() > 1) draw({rows_.size() - 1, rows_.size()}, false);
    }
  }

 private:
  struct SizeRow {
    Bytes bytes;
    const RunSeries* series;
    double typical;
  };
  struct Range {
    std::size_t first;
    std::size_t last;
  };
  enum class Sort : std::uint8_t { move, spike, possible_step };
  // Something that a window shows. Its move counts in runs.
  struct Lead {
    Sort sort;
    Range window;
    Move move;
  };

  // A size that only some runs have must not move the mean of a range by coming and going.
  void align_rows() {
    const SizeRow& fullest = *std::ranges::max_element(
        rows_, {}, [](const SizeRow& row) { return row.series->runs.size(); });
    const double reference = fullest.typical;
    for (SizeRow& row : rows_) {
      std::vector<double> offsets;
      for (std::size_t i = 0; i < row.series->runs.size(); ++i) {
        const auto& runs = fullest.series->runs;
        const auto found = std::ranges::lower_bound(runs, row.series->runs[i]);
        if (found != runs.end() && *found == row.series->runs[i])
          offsets.push_back(
              row.series->figures[i] -
              fullest.series->figures[static_cast<std::size_t>(found - runs.begin())]);
      }
      if (!offsets.empty() && offsets.size() < fullest.series->runs.size())
        row.typical = reference + median(std::move(offsets));
    }
  }

  // Of the runs that have most of its sizes.
  [[nodiscard]] RunSeries mean_of(Range range) const {
    std::map<std::size_t, std::pair<double, std::size_t>> sums;
    std::size_t most = 0;
    for (const SizeRow& row : std::span(rows_).first(range.last).subspan(range.first)) {
      for (std::size_t i = 0; i < row.series->runs.size(); ++i) {
        auto& [sum, count] = sums[row.series->runs[i]];
        sum += row.series->figures[i] - row.typical;
        most = std::max(most, ++count);
      }
    }
    RunSeries series;
    for (const auto& [run, sum] : sums) {
      if (2 * sum.second > most) series.add(run, sum.first / static_cast<double>(sum.second));
    }
    return series;
  }

  [[nodiscard]] double chance_of(Range range) const {
    const bool is_whole = range.last - range.first == rows_.size();
    return chance_ * (windows_ == 1 ? 1
                      : is_whole    ? whole_sweep_share
                                    : (1 - whole_sweep_share) / (windows_ - 1));
  }

  [[nodiscard]] ChangePoints change_points_for(const RunSeries& series, Range range) const {
    if (series.runs.size() < least_runs) return {.resolution = HUGE_VAL};
    return change_points_of(series.figures, builder_.least, {chance_of(range), bad_nights_});
  }

  void add_leads(Range window, std::vector<Lead>& leads) const {
    const RunSeries series = mean_of(window);
    const ChangePoints points = change_points_for(series, window);
    if (window.last - window.first == rows_.size())
      builder_.cover(history_subject::Sweep{key_}, series.runs, points.resolution);
    const auto add = [&](Sort sort, Move move) {
      for (std::size_t* place : {&move.at, &move.until, &move.from}) *place = series.runs[*place];
      move.to = series.runs[move.to - 1] + 1;
      leads.push_back({sort, window, move});
    };
    for (const Move& move : points.moves) add(Sort::move, move);
    for (const Move& spike : points.spikes) add(Sort::spike, spike);
    if (points.possible_step) add(Sort::possible_step, *points.possible_step);
  }

  // How far one size moved, as a share of the window's move.
  [[nodiscard]] static std::optional<double> share_of(const SizeRow& row, const Move& move) {
    std::array<std::vector<double>, 2> sides;
    // The level on one side of a drift may be a single run.
    const std::size_t margin = (move.until - move.at) / 3;
    const auto& [runs, figures] = *row.series;
    for (auto i =
             static_cast<std::size_t>(std::ranges::lower_bound(runs, move.from) - runs.begin());
         i < runs.size() && runs[i] < move.to; ++i) {
      if (runs[i] < move.at + margin) sides[0].push_back(figures[i]);
      if (runs[i] + margin >= move.until) sides[1].push_back(figures[i]);
    }
    if (sides[0].empty() || sides[1].empty()) return std::nullopt;
    return (median(sides[1]) - median(sides[0])) / move.size;
  }

  [[nodiscard]] bool is_explained(std::size_t row, const Lead& lead) const {
    return std::ranges::any_of(explained_, [&](const Lead& known) {
      const std::size_t slack = lead.sort == Sort::spike ? 0 : same_moment;
      const bool is_then =
          lead.move.at <= known.move.until + slack && known.move.at <= lead.move.until + slack;
      return row >= known.window.first && row < known.window.last &&
             known.move.size * lead.move.size > 0 &&
             (is_then || (lead.sort == Sort::possible_step && known.sort == Sort::possible_step));
    });
  }

  // The sizes around the window's strongest that moved at least half as far.
  [[nodiscard]] std::optional<Range> range_of(const Lead& lead) const {
    std::vector<double> shares;
    for (std::size_t row = 0; row < rows_.size(); ++row)
      shares.push_back(is_explained(row, lead) ? -HUGE_VAL
                                               : share_of(rows_[row], lead.move).value_or(NAN));
    const auto window = std::span(shares).first(lead.window.last).subspan(lead.window.first);
    if (std::ranges::count(window, -HUGE_VAL) > 0) return std::nullopt;
    Range range = lead.window;
    double level = 1;
    for (int pass = 0; pass < 2; ++pass) {
      double best = 0;
      for (std::size_t first = 0; first < lead.window.last; ++first) {
        double gain = 0;
        for (std::size_t last = first + 1; last <= rows_.size(); ++last) {
          if (!std::isnan(shares[last - 1]))
            gain += std::min(shares[last - 1], 2 * level) - level / 2;
          if (last > lead.window.first && gain > best)
            std::tie(best, range) = std::pair(gain, Range{first, last});
        }
      }
      level = std::max(best / static_cast<double>(range.last - range.first) + level / 2, 1.0);
    }
    return range;
  }

  [[nodiscard]] history_subject::Sweep subject_of(Range range) const {
    if (has(key_.op, trait::sizeless)) return {key_};
    return {key_, std::pair(rows_[range.first].bytes, rows_[range.last - 1].bytes)};
  }

  [[nodiscard]] Event about(Range range) const {
    return {.op = key_.op,
            .subject = subject_of(range),
            .min_bytes = rows_[range.first].bytes,
            .max_bytes = rows_[range.last - 1].bytes};
  }

  // The run and the size are taken anew from all of the range, or else from the window.
  void pursue(const Lead& lead) {
    const std::optional<Range> found = range_of(lead);
    if (!found) return;
    for (const Range range : {*found, lead.window}) {
      const RunSeries series = mean_of(range);
      if (lead.sort == Sort::move ? add_change(lead, range, series)
                                  : add_lesser(lead, range, series))
        return;
    }
  }

  bool add_change(const Lead& lead, Range range, const RunSeries& series) {
    const ChangePoints points = change_points_for(series, range);
    const auto is_lead = [&](std::size_t at, std::size_t until, double size) {
      const std::size_t slack = std::max(same_moment, (lead.move.to - lead.move.from) / 8);
      return size * lead.move.size > 0 && at <= lead.move.until + slack &&
             lead.move.at <= until + slack;
    };
    const std::vector<Event> events =
        builder_.changes_in(series, points, about(range), builder_.least);
    const auto own = std::ranges::find_if(events, [&](const Event& event) {
      return is_lead(event.run, event.until, std::log(event.time_ratio.value()));
    });
    if (own == events.end()) {
      // It is there, and too small to matter.
      const bool is_seen = std::ranges::any_of(points.moves, [&](const Move& move) {
        return is_lead(series.runs[move.at], series.runs[move.until], move.size);
      });
      return is_seen && std::abs(lead.move.size) < 1.5 * builder_.least;
    }
    for (const Event& event : events) {
      const bool is_other_end = own->recovered == event.until || event.recovered == own->until;
      if (&event != &*own && !is_other_end) continue;
      const Lead known{
          Sort::move,
          range,
          {.at = event.run, .until = event.until, .size = std::log(event.time_ratio.value())}};
      if (is_explained((range.first + range.last) / 2, known)) continue;
      explained_.push_back(known);
      builder_.history.changes.push_back(event);
    }
    explained_.push_back({Sort::move, range, lead.move});
    draw(range, true);
    return true;
  }

  bool add_lesser(const Lead& lead, Range range, const RunSeries& series) {
    const ChangePoints points = change_points_for(series, range);
    const auto spike = std::ranges::find(points.spikes, lead.move.at,
                                         [&](const Move& one) { return series.runs[one.at]; });
    const bool is_spike = lead.sort == Sort::spike;
    if (is_spike ? spike == points.spikes.end() : !points.possible_step) return false;
    (is_spike ? builder_.history.outliers : builder_.history.undecided)
        .push_back(builder_.event_of(series, is_spike ? *spike : points.possible_step.value(),
                                     about(range),
                                     is_spike ? EventKind::outlier : EventKind::step));
    explained_.push_back({lead.sort, range, lead.move});
    return true;
  }

  // How much worse a size is in the bad runs of a recurring event.
  [[nodiscard]] static double excess_in(const SizeRow& row, const Event& recurring) {
    std::array<std::vector<double>, 2> sides;
    for (std::size_t i = 0; const std::size_t run : row.series->runs) {
      const bool is_bad = std::ranges::any_of(recurring.spells,
                                              [&](const Spell& spell) { return spell.holds(run); });
      sides.at(is_bad ? 1 : 0).push_back(row.series->figures[i++]);
    }
    return sides[0].empty() || sides[1].empty() ? 0 : median(sides[1]) - median(sides[0]);
  }

  // From the window that is worst in its bad runs, over the sizes that are half as bad in them.
  void add_recurring() {
    std::optional<Event> worst;
    Range range{};
    for_each_window(rows_.size(), [&](std::size_t first, std::size_t last) {
      const Range window{first, last};
      auto own = builder_.recurring_in(mean_of(window), about(window), chance_of(window));
      if (own && (!worst || own->time_ratio > worst->time_ratio))
        std::tie(worst, range) = std::pair(std::move(own), window);
    });
    if (!worst) return;
    const auto joins = [&](std::size_t row) {
      return 2 * excess_in(rows_[row], *worst) > std::log(worst->time_ratio.value());
    };
    while (range.first > 0 && joins(range.first - 1)) --range.first;
    while (range.last < rows_.size() && joins(range.last)) ++range.last;
    builder_.history.changes.push_back(
        builder_.recurring_in(mean_of(range), about(range), 1).value_or(*worst));
    draw(range, true);
  }

  void draw(Range range, bool has_changed) {
    std::vector<TrendLine>& trends = builder_.history.trends;
    has_changed_ = has_changed_ || has_changed;
    const history_subject::Sweep subject = subject_of(range);
    if (!drawn_.insert(subject.sizes).second) return;
    TrendLine line{subject, false, has_changed};
    double typical = 0;
    for (std::size_t row = range.first; row < range.last; ++row)
      typical += rows_[row].typical / static_cast<double>(range.last - range.first);
    const RunSeries series = mean_of(range);
    for (std::size_t i = 0; i < series.runs.size(); ++i)
      line.points.emplace_back(series.runs[i], std::exp(typical + series.figures[i]));
    trends.push_back(std::move(line));
  }

  const HistoryBuilder& builder_;
  SweepKey key_;
  double chance_;
  double windows_ = 0;
  double bad_nights_ = 0;
  std::vector<SizeRow> rows_;
  std::vector<Lead> explained_;
  std::set<std::optional<std::pair<Bytes, Bytes>>> drawn_;
  bool has_changed_ = false;
};

}  // namespace

void follow_sweeps(const HistoryBuilder& builder, double chance) {
  std::map<Variant, SweepSeries> sweeps;
  for (std::size_t run = 0; run < builder.runs.size(); ++run) {
    for (const SweepDigest& digest : builder.runs[run].sweeps) {
      SweepSeries& sweep = sweeps[variant_of(digest.example)];
      sweep.example = digest.example;
      for (const auto& [bytes, time_us] : digest.times_us)
        sweep.sizes[bytes].add(run, std::log(time_us));
    }
  }
  std::vector<Record> examples;
  for (const auto& [variant, sweep] : sweeps) examples.push_back(sweep.example);
  const SweepKeys keys(examples);
  for (const auto& [variant, sweep] : sweeps)
    SweepHistory(builder, sweep, keys.of(sweep.example),
                 chance / static_cast<double>(sweeps.size()))
        .run();
}

}  // namespace commgauge
