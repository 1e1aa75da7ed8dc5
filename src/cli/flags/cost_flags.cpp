#include "cli/flags/cost_flags.hpp"

#include "commgauge/diagnosis.hpp"

namespace commgauge::cli {

void warn_of_faults(const Results& results) {
  const Diagnosis diagnosis = diagnose(results);
  if (diagnosis.findings.empty()) return;
  warn({"these figures carry on a fault in the measurements: " + diagnosis.findings[0].summary});
}

void CostFlags::declare(Flags& flags) {
  LinkRates& rates = options.rates;
  flags.section("Costs");
  flags.input_files("--from", "Measurements: result files, logs, tidy CSV or folders", inputs);
  flags.value("--intra", "RATE", "Where nothing was measured: one rank's rate inside a node",
              [&](const std::string& text) { rates.intra_GBps = parse_rate(text); });
  flags.value("--inter", "RATE", "The same for one NIC between nodes, as in 400Gb/s",
              [&](const std::string& text) { rates.inter_GBps = parse_rate(text); });
  flags.value("--nics,--nics-per-node", "N", "The NICs of each node (as measured, or 1)",
              [&](const std::string& text) { rates.nics = parse_count(text, 1, 1024); });
  flags.value("--latency", "TIME", "Of one message between nodes (5us)",
              [&](const std::string& text) { rates.latency_us = parse_latency(text); });
  flags.value("--intra-latency", "TIME", "The same inside a node (1us)",
              [&](const std::string& text) { rates.intra_latency_us = parse_latency(text); });
  flags.value("--network-scale", "FACTOR", "What if the bandwidth between nodes were this multiple",
              [&](const std::string& text) { network_scale = parse_number(text, 0.001, 1000); });
  flags.input_options(input_options, "--from-");
}

void CostFlags::warn_if_unused(bool used_rates) const {
  if (used_rates || !has_rates() || inputs.empty()) return;
  warn(
      {"the measurements cover everything, so the link rates price nothing; for another network, "
       "give --network-scale or leave out --from"});
}

}  // namespace commgauge::cli
