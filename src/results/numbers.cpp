#include "results/numbers.hpp"

#include <fmt/format.h>

namespace commgauge {

double rounded_to(double value, int digits) {
  return number_in<double>(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

double widen(float value) { return number_in<double>(fmt::format("{}", value)).value_or(value); }

}  // namespace commgauge
