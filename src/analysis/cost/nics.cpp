#include "analysis/cost/nics.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "commgauge/pairs.hpp"
#include "results/statistics.hpp"

namespace commgauge {

std::optional<int> measured_nics(const Results& results, BackendKind backend, MemoryKind memory) {
  std::map<std::string_view, std::set<std::string_view>> by_host;
  bool has_ranks = false;
  for (const Provenance& run : results.provenance) {
    for (const RankInfo& rank : run.ranks) {
      has_ranks = true;
      for (const Route& route : rank.routes) {
        if (route.backend == backend && !route.nics.empty())
          by_host[rank.host].insert(route.nics.begin(), route.nics.end());
      }
    }
  }
  // Without routes, each rail counts as a NIC. But ranks in host memory mostly share one.
  if (by_host.empty() && (memory != MemoryKind::host || !has_ranks)) {
    std::unordered_set<Label> seen;
    for (const Record& record : results.records) {
      if (!is_link(record) || record.backend != backend || family_of(record.op) != Family::pair)
        continue;
      if (record.src.host() == record.dst.host()) continue;
      for (const Endpoint end : {record.src, record.dst}) {
        if (seen.insert(end).second && end.host() != end)
          by_host[end.host().view()].insert(end.view());
      }
    }
  }
  std::vector<double> counts;
  for (const auto& [host, nics] : by_host) counts.push_back(static_cast<double>(nics.size()));
  return counts.empty() ? std::nullopt
                        : std::optional(static_cast<int>(order_statistic(counts, 0.5)));
}

NvlinkReach nvlink_reach(const Results& results, BackendKind backend) {
  NvlinkReach reach;
  std::map<std::string_view, std::set<std::string_view>> hosts_by_domain;
  for (const Provenance& run : results.provenance) {
    for (const RankInfo& rank : run.ranks) {
      for (const Route& route : rank.routes) {
        if (route.backend != backend) continue;
        reach.uses_nics |= !route.nics.empty();
        if (!route.nvlink_domain.empty()) hosts_by_domain[route.nvlink_domain].insert(rank.host);
      }
    }
  }
  for (const auto& [domain, hosts] : hosts_by_domain)
    reach.hosts = std::max(reach.hosts, static_cast<int>(hosts.size()));
  return reach;
}

}  // namespace commgauge
