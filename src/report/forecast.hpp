#pragma once

#include <iosfwd>

#include "commgauge/prediction.hpp"

namespace commgauge {

// What the forecast rests on, and how well that predicts the largest run.
std::vector<std::string> describe_basis(const Forecast& forecast);
// Latency, peak bandwidth, and the size that reaches half of it.
std::string describe_limits(const Forecast& forecast, RateUnit unit);

// `input_warnings` come before the forecast's own.
void print_forecast(std::ostream& out, const Forecast& forecast,
                    const std::vector<std::string>& input_warnings, RateUnit unit, bool is_verbose);
void write_forecast_csv(std::ostream& out, const Forecast& forecast);
void write_forecast_json(std::ostream& out, const Forecast& forecast);

}  // namespace commgauge
