// The parts of a diagnosis that go by what the hosts are, and by what their ranks used.
#pragma once

#include "analysis/diagnose/hosts/sites.hpp"

namespace commgauge {

// Something known of hosts that can explain what was measured on them.
struct Cause {
  enum class Role : std::uint8_t {
    hint,     // no fault alone. Its summary is a whole sentence
    fault,    // it stands behind a measured finding, or else alone
    outright  // it says more than the measured findings, and replaces them
  };

  Finding finding;
  Role role = Role::fault;
  // What it holds back: ports by name, GPUs by address, or all that GPUs send.
  std::vector<std::string> ports;
  std::vector<std::string> gpus;
  bool holds_all = false;
  bool is_local = false;  // only between the GPUs of a host
  bool loses_gpu = false;
};

// Ranks that are set up unlike the rest, and error counters that rose.
void examine_set_up(const Provenance& run, Diagnosis& diagnosis);
// Warns of the `network` facts in which ranks differ.
void compare_network_facts(const Provenance& run, Diagnosis& diagnosis);
// Missing or hidden GPUs, and slow copies.
void examine_gpus(const Results& results, Diagnosis& diagnosis);

// Inspects each host, and holds it against those of its kind.
void examine_hardware(const Sites& sites, std::vector<Cause>& causes, Diagnosis& diagnosis);
// Sockets beside RDMA, ranks on one NIC, and no GPUDirect.
void examine_routes(const Sites& sites, std::vector<Cause>& causes, Diagnosis& diagnosis);

// Rails that slow each other down. Returns the rate of the slowest GPU while all of them send.
std::optional<double> examine_all_rails(const Results& results, const Sites& sites,
                                        Diagnosis& diagnosis);
void examine_across_rails(const Results& results, Diagnosis& diagnosis);

// Holds the links against the rate of their ports. Returns the outcome in words, or "".
std::string examine_port_rates(const Sites& sites, RateUnit unit, Diagnosis& diagnosis);

// Leaves one finding for each fault.
void apply_causes(const Sites& sites, std::vector<Cause> causes, std::vector<Finding>& findings);
// "h1:3" becomes "h1:3 (mlx5_3)", once the finding is in words.
void name_nics(const Sites& sites, Finding& finding);

}  // namespace commgauge
