// The inspection of one host, to which each part adds what it finds.
#pragma once

#include <set>

#include "analysis/diagnose/inspect/host_map.hpp"
#include "commgauge/diagnosis.hpp"

namespace commgauge {

struct HardwareFault {
  Finding finding;
  // What it holds back: ports by name, and GPUs by address.
  std::vector<std::string> ports;
  std::vector<std::string> gpus;
  bool is_outage = false;  // a port carries nothing, so the GPUs beside it borrow another
  bool loses_gpu = false;
};

struct Caution {
  std::string topic;  // which many hosts can share
  std::string text;
  std::vector<std::string> ports;  // that it holds back while all send
};

inline constexpr const char* spare_ports = "ports that are down";
inline constexpr const char* unclear_rails = "the rails";

struct Inspection {
  const std::string& host;
  const HostMap& map;
  InspectOptions options;
  std::vector<HardwareFault> faults = {};
  std::vector<Caution> cautions = {};
  std::vector<Coverage> coverage = {};
  // Neither a finding nor a flag has settled these. The host must not pass while any is left.
  std::vector<UnclearRails> unclear = {};

  // The evidence has no full stop yet.
  HardwareFault& blame(const std::string& device, std::string summary, std::string evidence,
                       std::string next_step);
  // Enters `subject` as tested for what could be read, and as absent for the rest.
  void cover(const std::string& subject, std::size_t read, const std::vector<std::string>& unread,
             std::string_view why = "Its files are missing or unreadable");
};

Inspection inspect_host(const std::string& host, const HostMap& map, const InspectOptions& options);

// What is unclear, without a word on how to settle it.
std::string describe_unclear(const HostMap& map, const UnclearRails& unclear);

// The parts, in the order in which they run.

// GPUs that are missing or lost, and links that have trained down.
void inspect_gpus(Inspection& inspection);
void inspect_pcie(Inspection& inspection);
// Ports that are down, slow or missing.
void inspect_ports(Inspection& inspection);
// Its last step, for the ports that it has not blamed.
void cover_ports(Inspection& inspection, const std::set<std::string>& blamed);
// Joins the faults that one switch explains, and looks for RDMA drivers that are not loaded.
void inspect_outages(Inspection& inspection);
// What costs speed or foretells a fault, and is not one.
void raise_cautions(Inspection& inspection);

}  // namespace commgauge
