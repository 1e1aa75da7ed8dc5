#include "cli/flags/cost_flags.hpp"

#include "commgauge/diagnosis.hpp"

namespace commgauge::cli {

std::vector<std::string> fault_warnings(const Results& results) {
  const Diagnosis diagnosis = diagnose(results);
  if (diagnosis.findings.empty()) return {};
  return {
      fmt::format("These figures may include the effect of a fault in the measurements: {}. Run "
                  "commgauge diagnose on the same files for details.",
                  diagnosis.findings[0].summary)};
}

void warn_of_faults(const Results& results) { warn(fault_warnings(results)); }

void CostFlags::declare(Flags& flags) {
  LinkRates& rates = options.rates;
  flags.section("The network");
  flags.input_files("--from",
                    "The measurements to predict from: result files, logs, CSV files or folders",
                    inputs);
  flags.value("--intra", "RATE",
              "One rank's bandwidth inside a node; used where nothing was measured",
              [&](const std::string& text) { rates.intra_GBps = parse_rate(text); });
  flags.value("--inter", "RATE",
              "One NIC's bandwidth, as in 400Gb/s; used where nothing was measured",
              [&](const std::string& text) { rates.inter_GBps = parse_rate(text); });
  flags.value("--nics,--nics-per-node", "N", "The number of NICs on each node (as measured, or 1)",
              [&](const std::string& text) { rates.nics = parse_count(text, 1, 1024); });
  flags.value("--latency", "TIME", "The latency of one message between nodes (5us)",
              [&](const std::string& text) { rates.latency_us = parse_latency(text); });
  flags.value("--intra-latency", "TIME", "The latency of one message inside a node (1us)",
              [&](const std::string& text) { rates.intra_latency_us = parse_latency(text); });
  flags.value("--network-scale", "FACTOR",
              "Predict for a network with this many times the bandwidth between nodes",
              [&](const std::string& text) { network_scale = parse_number(text, 0.001, 1000); });
  flags.input_options(input_options, "--from-");
}

void CostFlags::add_warning_if_unused(bool used_rates, std::vector<std::string>& warnings) const {
  if (used_rates || !has_rates() || inputs.empty()) return;
  warnings.emplace_back(
      "--inter and --intra had no effect, because measurements take priority over them. To predict "
      "for a different network, give --network-scale or leave out --from.");
}

}  // namespace commgauge::cli
