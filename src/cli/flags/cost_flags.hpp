// What `predict` and `step` take their costs from: measurements, link rates, or both.
#pragma once

#include "cli/flags/flags.hpp"
#include "commgauge/prediction.hpp"

namespace commgauge::cli {

// Costs that are taken from a faulty cluster carry its fault on.
std::vector<std::string> fault_warnings(const Results& results);
void warn_of_faults(const Results& results);

struct CostFlags {
  void declare(Flags& flags);

  [[nodiscard]] bool has_rates() const {
    return options.rates.intra_GBps || options.rates.inter_GBps;
  }
  [[nodiscard]] bool given() const { return !inputs.empty() || has_rates(); }
  [[nodiscard]] Results read() const { return read_inputs(inputs, input_options); }
  // A rate that measurements outranked may have been meant to override them.
  void add_warning_if_unused(bool used_rates, std::vector<std::string>& warnings) const;

  std::vector<std::string> inputs;
  InputOptions input_options;
  CostOptions options;
  double network_scale = 1;
};

}  // namespace commgauge::cli
