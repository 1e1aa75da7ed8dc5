// Links that went down during a run, by their own ports' counters.
#include <cmath>

#include "analysis/diagnose/hosts/counters.hpp"
#include "analysis/diagnose/hosts/disturbances.hpp"
#include "results/counters.hpp"

namespace commgauge {
namespace {

constexpr double most_outages = 1e9;

struct Flap {
  cause::LinkFlapped fact;
  Names counters;  // a RoCE port has two
  Names names;     // by which a route may know the port
  bool is_known_in_use = false;
};

// Counters say "mlx5_0:1" or "eth2" where routes say "mlx5_0".
Names names_of_owner(std::string owner, const Site* site) {
  if (owner.ends_with(":1")) owner.resize(owner.size() - 2);
  if (site == nullptr || !site->map) return {owner};
  for (const NicPort& port : site->map->ports()) {
    if (port.port != nullptr && (port.name == owner || port.port->interface == owner))
      return {port.name, port.port->interface};
  }
  return {owner};
}

Names nics_in_use(const Provenance& run, const std::string& host) {
  Names nics;
  for (const RankInfo& rank : run.ranks) {
    if (rank.host != host) continue;
    for (const Route& route : rank.routes)
      nics.insert(nics.end(), route.nics.begin(), route.nics.end());
  }
  return nics;
}

// A port that carried none of the run is left out: containers' bridges lose their carrier all day.
std::map<std::string, Flap> flaps_by_port(const Provenance& run, const RankInfo& rank,
                                          const Sites& sites) {
  std::map<std::string, Flap> flaps;
  for (const auto& [counter, text] : rank.counters) {
    if (!counts_outages(counter)) continue;
    const std::size_t gap = counter.rfind(' ');
    const bool is_rdma = counter.ends_with("link_downed");
    const double rise = rise_of(rank, counter);
    if (!(rise >= 1)) continue;
    const Names names = names_of_owner(counter.substr(0, gap), sites.of(rank.host));
    const Names used = nics_in_use(run, rank.host);
    if (used.empty() ? !is_rdma : std::ranges::find_first_of(used, names) == used.end()) continue;
    // The carrier changes once on the way down, and once on the way up.
    const auto outages =
        static_cast<std::size_t>(std::min(is_rdma ? rise : std::ceil(rise / 2), most_outages));
    Flap& flap = flaps[names.front()];
    if (outages > flap.fact.outages) flap.fact = {names.front(), counter, rise, outages};
    flap.counters.push_back(counter);
    flap.names = names;
    flap.is_known_in_use = !used.empty();
  }
  return flaps;
}

}  // namespace

std::set<std::pair<std::string, std::string>> find_flaps(const Provenance& run, const Sites& sites,
                                                         const Topology& topology,
                                                         Disturbances& found) {
  std::vector<std::pair<std::string, Flap>> flaps;
  CountByHost outages;
  for (const RankInfo& rank : run.ranks) {
    for (auto& [port, flap] : flaps_by_port(run, rank, sites)) {
      outages[rank.host] = std::max(outages[rank.host], static_cast<double>(flap.fact.outages));
      flaps.emplace_back(rank.host, std::move(flap));
    }
  }
  std::set<std::pair<std::string, std::string>> told;
  for (const auto& [host, flap] : flaps) {
    const Company company = company_of(host, outages, run.hosts.size(), topology);
    if (company.is_widespread) {
      found.hold_ups.push_back({&run, host});
      continue;
    }
    Cause cause = disturbance_on(host, flap.fact, Symptom::intermittent);
    cause.fault.device = flap.fact.port;
    cause.ports = flap.names;
    if (!flap.is_known_in_use) cause.fault.alternative = alternative::PortMayBeUnused{};
    company.cast_doubt_on(cause.fault);
    found.add(run, std::move(cause), flap.is_known_in_use ? flap.fact.outages : 0);
    for (const std::string& counter : flap.counters) told.emplace(host, counter);
  }
  return told;
}

}  // namespace commgauge
