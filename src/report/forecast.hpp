#pragma once

#include <iosfwd>

#include "commgauge/prediction.hpp"

namespace commgauge {

// Latency, peak bandwidth, half-peak size, and the error on the largest run.
void print_model(std::ostream& out, const Forecast& forecast, RateUnit unit);

void print_forecast(std::ostream& out, const Forecast& forecast, RateUnit unit);
void write_forecast_csv(std::ostream& out, const Forecast& forecast);
void write_forecast_json(std::ostream& out, const Forecast& forecast);

}  // namespace commgauge
