#include "report/forecast.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "report/answer.hpp"
#include "report/columns.hpp"
#include "report/json.hpp"
#include "results/text.hpp"
#include "words/prediction/warnings.hpp"

namespace commgauge {
namespace {

std::string source_of(const Estimate& estimate) {
  return estimate.is_derived() ? "derived from " + describe(estimate.source) : "";
}

std::string answer_of(const Forecast& forecast) {
  const auto [smallest, largest] = std::ranges::minmax_element(
      forecast.rows, {}, [](const PredictedRow& row) { return row.record.bytes; });
  const std::string lead =
      fmt::format("With {}, {}", describe(forecast.shape), name_of(forecast.op));
  const Bytes bytes = largest->record.bytes;
  const Estimate& estimate = largest->estimate;
  if (smallest->record.bytes == bytes) {
    return fmt::format("{}{} should take about {}.", lead,
                       bytes > 0 ? " of " + format_memory(bytes) : "",
                       format_time(estimate.time_us));
  }
  return fmt::format("{} should take about {} for {} and {} for {}.", lead,
                     format_time(smallest->estimate.time_us), format_memory(smallest->record.bytes),
                     format_time(estimate.time_us), format_memory(bytes));
}

std::vector<Row> size_rows(const Forecast& forecast, RateUnit unit, bool is_verbose) {
  std::vector<Row> rows{
      {"size", "time", likely_range_heading, "algorithm bandwidth", "bus bandwidth", "basis"}};
  const auto rate = [&](std::optional<double> GBps) {
    return GBps ? format_rate(*GBps, unit) : "";
  };
  for (const auto& [record, estimate] : forecast.rows) {
    rows.push_back(
        {record.bytes > 0 ? format_memory(record.bytes) : "", format_time(estimate.time_us),
         likely_range(estimate.low_us, estimate.high_us),
         is_verbose ? rate(algbw_GBps(record)) : "", rate(busbw_GBps(record)),
         estimate.is_derived() ? source_of(estimate) : std::string(name_of(estimate.basis))});
  }
  return rows;
}

std::string describe_runs(const MeasuredRuns& runs, const Forecast& forecast) {
  return fmt::format("This is based on {} measured with {}{}{}.", name_of(runs.op),
                     runs.shapes.size() > 1 ? "up to " : "", describe(runs.shapes.back()),
                     runs.op == forecast.op
                         ? ""
                         : fmt::format(", because {} was not measured", name_of(forecast.op)));
}

std::string describe_backtest(const Backtest& test, Operation predicted) {
  return fmt::format(
      "As a test, the largest run was predicted from the smaller ones. The typical error was "
      "{:.0f}%, and nine sizes in ten were within {:.0f}%.{}",
      100 * test.median_error, 100 * test.p90_error,
      test.op == predicted
          ? ""
          : fmt::format(" Converting to {} adds an error that this test does not show.",
                        name_of(predicted)));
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

std::vector<std::string> describe_basis(const Forecast& forecast) {
  std::vector<std::string> sentences;
  const bool is_from_links = std::ranges::all_of(
      forecast.rows, [](const PredictedRow& row) { return row.estimate.is_from_link_rates(); });
  if (is_from_links || !forecast.runs) {
    sentences.emplace_back(
        "This is calculated from link rates, and not from measured collectives.");
  } else {
    sentences.push_back(describe_runs(*forecast.runs, forecast));
    sentences.push_back(forecast.backtest ? describe_backtest(*forecast.backtest, forecast.op)
                                          : "The accuracy could not be tested, because that needs "
                                            "comparable runs at two scales.");
  }
  if (forecast.network_scale != 1) {
    sentences.push_back(fmt::format("It assumes {:g} times the present bandwidth between nodes.",
                                    forecast.network_scale));
  }
  return sentences;
}

std::string describe_limits(const Forecast& forecast, RateUnit unit) {
  std::string text =
      fmt::format("The smallest messages take {}.", format_time(forecast.latency_us));
  if (forecast.peak_busbw_GBps && forecast.half_peak_bytes) {
    text += fmt::format(" Bus bandwidth peaks at {}, and reaches half of that at {}.",
                        format_rate(*forecast.peak_busbw_GBps, unit),
                        format_memory(*forecast.half_peak_bytes));
  }
  return text;
}

void print_forecast(std::ostream& out, const Forecast& forecast,
                    const std::vector<std::string>& input_warnings, RateUnit unit,
                    bool is_verbose) {
  print_answer(out, answer_of(forecast));
  out << '\n';
  print_columns(out, size_rows(forecast, unit, is_verbose), "rrrrrl");
  out << '\n';
  print_wrapped(out, "", fmt::format("{}", fmt::join(describe_basis(forecast), " ")));
  if (is_verbose) {
    print_wrapped(out, "", describe_limits(forecast, unit));
    print_wrapped(out, "",
                  "As in nccl-tests, algorithm bandwidth is the size divided by the time, and bus "
                  "bandwidth scales that so that it can be compared with the rate of a link.");
  }
  print_caveats(out, input_warnings);
  print_caveats(out, describe_warnings(forecast.warnings));
  if (!is_verbose) out << "Add --verbose to see the latency, the peak bandwidth and more detail.\n";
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
