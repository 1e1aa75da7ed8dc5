#include <algorithm>
#include <cmath>

#include "analysis/cost/distinct.hpp"
#include "commgauge/error.hpp"
#include "commgauge/prediction.hpp"

namespace commgauge {
namespace {

void add_latency_and_peak(const CostModel& model, double network_scale, Forecast& forecast) try {
  const auto time_us = [&](Bytes bytes) {
    return model.price(forecast.op, forecast.shape, bytes, network_scale).time_us;
  };
  const Estimate least = model.price(forecast.op, forecast.shape, 1, network_scale);
  forecast.latency_us = least.time_us;
  for (const CostWarning& warning : least.warnings) add_distinct(forecast.warnings, warning);
  if (has(forecast.op, trait::sizeless)) return;
  const auto busbw = [&](Bytes bytes) {
    return busbw_GBps({.op = forecast.op,
                       .ranks = forecast.shape.ranks,
                       .bytes = bytes,
                       .time_us = time_us(bytes)})
        .value_or(0);
  };
  double peak = 0;
  for (Bytes bytes = 1; bytes <= largest_size; bytes *= 2) peak = std::max(peak, busbw(bytes));
  Bytes above = 1;
  while (busbw(above) < peak / 2) above *= 2;
  for (Bytes below = above / 2; above - below > std::max<Bytes>(above / 1024, 1);) {
    const Bytes middle = (below + above) / 2;
    (busbw(middle) < peak / 2 ? below : above) = middle;
  }
  forecast.peak_busbw_GBps = peak;
  forecast.half_peak_bytes = above;
} catch (const InputError&) {
  forecast.warnings.emplace_back(cost_warning::PeakNotMeasured{});
}

}  // namespace

Forecast predict(const CostModel& model, Operation op, Shape shape, const std::vector<Bytes>& sizes,
                 double network_scale) {
  Forecast forecast{.op = op, .shape = shape, .warnings = model.warnings()};
  for (const Bytes bytes : sizes) {
    Estimate estimate = model.price(op, shape, bytes, network_scale);
    for (const CostWarning& warning : estimate.warnings) add_distinct(forecast.warnings, warning);
    const Record record{
        .op = op,
        .backend = model.backend(),
        .memory = model.memory(),
        .ranks = shape.ranks,
        .nodes = shape.nodes,
        .bytes = bytes,
        .time_us = estimate.time_us,
        .method = RecordMethod{.tool = "prediction"},
        .details = RecordDetails{.time_low_us = estimate.low_us, .time_high_us = estimate.high_us}};
    forecast.rows.push_back({record, std::move(estimate)});
  }
  add_latency_and_peak(model, network_scale, forecast);
  forecast.backtest = model.backtest(op, shape);
  forecast.runs = model.runs_behind(op, shape);
  forecast.network_scale = network_scale;
  return forecast;
}

}  // namespace commgauge
