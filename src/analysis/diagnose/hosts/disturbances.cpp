#include "analysis/diagnose/hosts/disturbances.hpp"

#include "analysis/diagnose/hosts/same_cause.hpp"
#include "analysis/diagnose/inspect/inspection.hpp"

namespace commgauge {
namespace {

// A host stands out with more than this many times the count of another.
constexpr double alike_within = 3;
// So many hosts of one switch do not fail by themselves in one run, nor a third of all hosts.
constexpr std::size_t many_on_a_switch = 4;

bool may_share_a_switch(const Topology& topology, const std::string& one,
                        const std::string& other) {
  const std::string* const own = switch_of(topology, one);
  const std::string* const theirs = switch_of(topology, other);
  return own == nullptr || theirs == nullptr || *own == *theirs;
}

std::size_t bad_readings_of(const Fault& fault) {
  for (const Sign& one : fault.signs) {
    if (const auto* const repeats = fact_in<sign::BadRepeats>(one)) return repeats->bad;
  }
  return std::max<std::size_t>(fault.pair_count, 1);
}

}  // namespace

void Disturbances::add(const Provenance& run, Cause cause, std::size_t outages) {
  hold_ups.push_back({&run, cause.fault.hosts.front(), outages});
  const auto same = std::ranges::find_if(causes, [&](const Cause& known) {
    return known.fault.hosts == cause.fault.hosts &&
           is_same_cause(known.fault.cause.value(), cause.fault.cause.value());
  });
  if (same == causes.end()) {
    causes.push_back(std::move(cause));
  } else if (!cause.fault.alternative) {
    *same = std::move(cause);
  }
}

Cause disturbance_on(const std::string& host, const KnownCause& cause, Symptom symptom) {
  return {.fault = fault_from(cause, host, symptom, Layer::host_memory),
          .role = Cause::Role::outright,
          .is_disturbance = true};
}

void Company::cast_doubt_on(Fault& fault) const {
  if (near.empty()) return;
  fault.alternative = alternative::SwitchSharedWith{near};
  fault.blames_hosts = false;
}

Company company_of(const std::string& host, const CountByHost& counts, std::size_t hosts,
                   const Topology& topology) {
  Company company;
  std::size_t alike = 1;
  const double own = counts.at(host);
  for (const auto& [other, count] : counts) {
    if (other == host || alike_within * count < own) continue;
    if (may_share_a_switch(topology, host, other)) company.near.push_back(other);
    company.is_widespread = 3 * ++alike > hosts || company.near.size() + 1 >= many_on_a_switch;
    if (company.is_widespread) break;
  }
  return company;
}

// An outage stalls one round, in which a host has one partner. What it cannot account for, and
// what a disturbance of unknown frequency may have caused, stays a fault that blames nobody.
void spare_bystanders(const std::vector<HoldUp>& hold_ups, Assessment& assessment) {
  Hosts spared;
  Hosts flapping;
  std::vector<Fault> kept;
  for (Fault& fault : assessment.faults) {
    Hosts holders;
    std::size_t outages = 0;
    if (fault.symptom == Symptom::intermittent && fault.measured && !fault.cause) {
      for (const HoldUp& one : hold_ups) {
        if (std::ranges::find_first_of(one.run->hosts, fault.hosts) == one.run->hosts.end())
          continue;
        holders.insert(one.host);
        outages += one.outages;
      }
    }
    if (bad_readings_of(fault) <= outages && outages > 0) {
      spared.insert(fault.hosts.begin(), fault.hosts.end());
      flapping.merge(holders);
      continue;
    }
    if (!holders.empty()) {
      fault.alternative = alternative::HeldUpByOthers{{holders.begin(), holders.end()}};
      fault.blames_hosts = false;
    }
    kept.push_back(std::move(fault));
  }
  assessment.faults = std::move(kept);
  if (spared.empty()) return;
  const Names names(spared.begin(), spared.end());
  assessment.coverage.push_back({subject::Named{names}, CoverageStatus::partial,
                                 reason::HeldUpByFlaps{{flapping.begin(), flapping.end()}}, names});
}

}  // namespace commgauge
