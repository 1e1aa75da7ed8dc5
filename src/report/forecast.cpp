#include "report/forecast.hpp"

#include "report/columns.hpp"
#include "report/json.hpp"
#include "results/text.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge {
namespace {

std::string source_of(const Estimate& estimate) {
  return estimate.is_derived() ? "derived from " + describe(estimate.source) : "";
}

std::string describe_basis(const Estimate& estimate) {
  return fmt::format("{}{}{}", name_of(estimate.basis), estimate.is_derived() ? ", " : "",
                     source_of(estimate));
}

// The columns of tidy CSV, and then ours.
Json json_of(const PredictedRow& row) {
  const Record& record = row.record;
  const auto rate = [](std::optional<double> GBps) { return GBps ? Json(*GBps) : Json(); };
  return {{"op", name_of(record.op)},
          {"backend", name_of(record.backend)},
          {"memory", name_of(record.memory)},
          {"in_place", record.in_place},
          {"nodes", record.nodes.value()},
          {"ranks", record.ranks},
          {"src", nullptr},
          {"dst", nullptr},
          {"bytes", record.bytes},
          {"time_us", row.estimate.time_us},
          {"time_low_us", row.estimate.low_us},
          {"time_high_us", row.estimate.high_us},
          {"algbw_GBps", rate(algbw_GBps(record))},
          {"busbw_GBps", rate(busbw_GBps(record))},
          {"status", name_of(record.status)},
          {"tool", record.method->tool.view()},
          {"basis", name_of(row.estimate.basis)},
          {"source", source_of(row.estimate)}};
}

}  // namespace

void print_model(std::ostream& out, const Forecast& forecast, RateUnit unit) {
  out << "Latency " << format_time(forecast.latency_us);
  if (forecast.peak_busbw_GBps && forecast.half_peak_bytes) {
    out << fmt::format("; peak bus bandwidth {}; half-peak size {}",
                       format_rate(*forecast.peak_busbw_GBps, unit),
                       format_memory(*forecast.half_peak_bytes));
  }
  out << ".\n";
  if (const auto& test = forecast.backtest) {
    out << fmt::format(
        "Predicting the largest run of {} ({}) from the smaller ones gives a median error of "
        "{:.1f}%, and {:.1f}% at the 90th percentile.{}\n",
        name_of(test->op), describe(test->shape), 100 * test->median_error, 100 * test->p90_error,
        test->op == forecast.op ? ""
                                : " Deriving another operation adds an error that is not tested.");
  } else if (!forecast.rows.at(0).estimate.is_from_link_rates()) {
    out << "With runs at a single scale, the error of the model cannot be tested.\n";
  }
}

void print_forecast(std::ostream& out, const Forecast& forecast, RateUnit unit) {
  out << fmt::format("{} with {}\n", name_of(forecast.op), describe(forecast.shape));
  std::vector<Row> rows{{"size", "time us", "80% from", "to",
                         fmt::format("algbw {}", name_of(unit)),
                         fmt::format("busbw {}", name_of(unit)), "basis"}};
  const auto rate = [&](std::optional<double> GBps) {
    return GBps ? format_number(in_unit(*GBps, unit)) : "";
  };
  for (const auto& [record, estimate] : forecast.rows) {
    rows.push_back({format_size(record.bytes), format_number(estimate.time_us),
                    format_number(estimate.low_us), format_number(estimate.high_us),
                    rate(algbw_GBps(record)), rate(busbw_GBps(record)), describe_basis(estimate)});
  }
  print_columns(out, rows, "rrrrrrl");
  out << '\n';
  print_model(out, forecast, unit);
}

void write_forecast_csv(std::ostream& out, const Forecast& forecast) {
  for (const PredictedRow& row : forecast.rows) {
    std::string names;
    std::string cells;
    const Json json = json_of(row);
    for (const auto& [name, value] : json.items()) {
      names += name + ',';
      cells += value.is_string()         ? csv_cell(value.get<std::string>())
               : value.is_number_float() ? fmt::format("{:.9g}", value.get<double>())
               : value.is_null()         ? ""
                                         : value.dump();
      cells += ',';
    }
    names.back() = cells.back() = '\n';
    out << (&row == forecast.rows.data() ? names : "") << cells;
  }
}

void write_forecast_json(std::ostream& out, const Forecast& forecast) {
  Json json{{"records", Json::array()}, {"latency_us", forecast.latency_us}};
  for (const PredictedRow& row : forecast.rows) json["records"].push_back(json_of(row));
  if (forecast.peak_busbw_GBps) json["peak_busbw_GBps"] = *forecast.peak_busbw_GBps;
  if (forecast.half_peak_bytes) json["half_peak_bytes"] = *forecast.half_peak_bytes;
  if (const auto& test = forecast.backtest) {
    json["backtest"] = {{"op", name_of(test->op)},
                        {"nodes", test->shape.nodes},
                        {"ranks", test->shape.ranks},
                        {"sizes", test->sizes},
                        {"median_error", test->median_error},
                        {"p90_error", test->p90_error}};
  }
  json["warnings"] = describe_warnings(forecast.warnings);
  print_json(out, json);
}

}  // namespace commgauge
