// Learns a site's tuning from its runs.
#pragma once

#include <cmath>
#include <span>
#include <variant>

#include "analysis/plan/estimate.hpp"

namespace commgauge {

struct PricedRun : TrainingRun {
  Prices* prices = nullptr;  // of its cluster
};

// Moves `conditions.tuning` as far as the runs show. What they do not bear on stays. Unless
// they are of one site, so do the prices of collectives and of attention.
Tuning calibrate(std::span<const PricedRun> runs, const Conditions& conditions,
                 bool is_of_one_site = true);

namespace calibration_warning {

struct StepTimeMissed {
  double median_error = 0;
};

struct MemoryMissed {
  double median_error = 0;
};

struct ImplausibleSpeed {
  double factor = 1;  // of the usual time
};

}  // namespace calibration_warning

using CalibrationWarning =
    std::variant<calibration_warning::StepTimeMissed, calibration_warning::MemoryMissed,
                 calibration_warning::ImplausibleSpeed>;

// Why a calibration on these runs, which gave `conditions`, is not to be trusted.
std::vector<CalibrationWarning> check_calibration(std::span<const PricedRun> runs,
                                                  const Conditions& conditions);

struct TuningKnob {
  std::string_view name;
  double Tuning::*value;
  double freedom;  // how far one run may move it, as a logarithm
  double most = HUGE_VAL;
};

// What calibrate() may change.
std::vector<TuningKnob> tuning_knobs();

}  // namespace commgauge
