// What befell the hosts while they were measured, as their own counters and clocks tell it.
#pragma once

#include "analysis/diagnose/hosts/hosts.hpp"

namespace commgauge {

// The ranks run in step, so whatever holds up one host makes pairs of the others late at times.
struct HoldUp {
  const Provenance* run = nullptr;
  std::string host;
  std::size_t outages = 0;  // of its link, if that is a finding
};

struct Disturbances {
  std::vector<Cause> causes;
  std::vector<HoldUp> hold_ups;

  // Several launches may show one cause.
  void add(const Provenance& run, Cause cause, std::size_t outages = 0);
};

// A fault of `host` that takes over whatever was measured on it.
Cause disturbance_on(const std::string& host, const KnownCause& cause, Symptom symptom);

// How much each host showed of something.
using CountByHost = std::map<std::string, double, ByName>;

// The other hosts that showed about as much as one did, or more.
struct Company {
  bool is_widespread = false;  // then the fault is the fabric's, or none at all
  Names near;                  // those that may be on its switch

  // A switch would do that to all of them.
  void cast_doubt_on(Fault& fault) const;
};
Company company_of(const std::string& host, const CountByHost& counts, std::size_t hosts,
                   const Topology& topology);

// Links that went down. Returns the hosts and counters that its causes tell of.
std::set<std::pair<std::string, std::string>> find_flaps(const Provenance& run, const Sites& sites,
                                                         const Topology& topology,
                                                         Disturbances& found);
// Hosts that lose TCP's packets. Returns whether there is one.
bool find_loss(const Provenance& run, const Topology& topology, Disturbances& found);
// Ranks that got far less of their processor than the others. It needs the measured faults.
void find_starved_ranks(const Provenance& run, Disturbances& found, Assessment& assessment);
// Stalls and dips. It comes after the other disturbances, which may explain them.
void examine_soaks(const Provenance& run, const Sites& sites, Disturbances& found,
                   Assessment& assessment);

// Takes the blame off hosts that were slow at times while another was held up.
void spare_bystanders(const std::vector<HoldUp>& hold_ups, Assessment& assessment);

}  // namespace commgauge
