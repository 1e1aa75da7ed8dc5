#include "analysis/compare/main_figures.hpp"

#include <cmath>
#include <map>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

using Profiles = std::vector<const Profile*>;

const MatchedRow& main_row_of(const Profile& profile) {
  return profile.examples[1]->op == Operation::latency ? profile.rows.front() : profile.rows.back();
}

double median_time_us(const MatchedRow& row, std::size_t side) {
  std::vector<double> log_times;
  for (const Sample& sample : row.sides.at(side)) log_times.push_back(sample.log_time);
  return std::exp(median(std::move(log_times)));
}

// Pairs may have been measured at different sizes, so each time is scaled to the largest of them.
MainFigure figure_of(const SweepKey& sweep, const Profiles& profiles) {
  MainFigure figure{.sweep = sweep, .pairs = profiles.size() > 1 ? profiles.size() : 0};
  for (const Profile* profile : profiles)
    figure.bytes = std::max(figure.bytes, main_row_of(*profile).bytes);
  const bool is_large = figure.bytes >= 64 * kibibyte;
  Record typical = *profiles[0]->examples[1];
  typical.bytes = figure.bytes;
  std::array<double, 2> rates{};
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<double> times_us;
    for (const Profile* profile : profiles) {
      const MatchedRow& row = main_row_of(*profile);
      const double scale = is_large && row.bytes > 0
                               ? static_cast<double>(figure.bytes) / static_cast<double>(row.bytes)
                               : 1;
      times_us.push_back(scale * median_time_us(row, side));
    }
    figure.time_us.at(side) = median(std::move(times_us));
    typical.time_us = figure.time_us.at(side);
    rates.at(side) = busbw_GBps(typical).value_or(0);
  }
  if (is_large && rates[0] > 0) figure.busbw_GBps = rates;
  return figure;
}

}  // namespace

std::vector<MainFigure> main_figures_of(const Matching& matching, const SweepKeys& keys) {
  std::map<std::pair<SweepKey, bool>, Profiles> sweeps;
  for (const Profile& profile : matching.profiles) {
    const Record& example = *profile.examples[1];
    const bool is_local = !example.src.empty() && example.src.host() == example.dst.host();
    if (!profile.rows.empty()) sweeps[{keys.of(example), is_local}].push_back(&profile);
  }
  const auto width_of = [](const auto* sweep) {
    const Record& example = *sweep->second[0]->examples[1];
    return std::tuple(!sweep->first.second, sweep->first.first.test.empty(), example.ranks,
                      example.memory != MemoryKind::host, sweep->second.size());
  };
  std::map<Operation, const decltype(sweeps)::value_type*> widest;
  for (const auto& sweep : sweeps) {
    auto& kept = widest.try_emplace(sweep.first.first.op, &sweep).first->second;
    if (width_of(&sweep) > width_of(kept)) kept = &sweep;
  }
  std::vector<MainFigure> figures;
  for (const auto& [op, sweep] : widest)
    figures.push_back(figure_of(sweep->first.first, sweep->second));
  std::ranges::stable_sort(figures, {}, [](const MainFigure& figure) {
    const Operation op = figure.sweep.op;
    return std::array{op != Operation::bandwidth, op != Operation::latency,
                      op != Operation::allreduce};
  });
  return figures;
}

}  // namespace commgauge
