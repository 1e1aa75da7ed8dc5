// What the launches say of each host and endpoint. Where several do, the last one holds.
#pragma once

#include "analysis/diagnose/coverage/coverage.hpp"
#include "analysis/diagnose/inspect/host_map.hpp"

namespace commgauge {

struct Site {
  const Provenance* run = nullptr;
  std::vector<const RankInfo*> ranks;
  std::optional<HostMap> map;

  // "host:local_rank", or the host if it has one rank.
  [[nodiscard]] std::string endpoint(const RankInfo& rank) const;
  // "NAME=VALUE" for those of the settings that its first rank has.
  [[nodiscard]] std::vector<std::string> settings(std::initializer_list<const char*> names) const;
  // Each NIC, with the ranks that use it.
  [[nodiscard]] std::map<std::string, std::vector<const RankInfo*>> users(bool on_gpus) const;
};

// Null if it is not known, as in all that follows.
const Route* route_of(const RankInfo* rank, bool on_gpus);

class Sites {
 public:
  explicit Sites(const Results& results);

  [[nodiscard]] const std::map<std::string, Site, ByName>& all() const { return sites_; }
  [[nodiscard]] const Site* of(std::string_view endpoint) const;
  // A bare host stands for its first rank.
  [[nodiscard]] const RankInfo* rank_of(std::string_view endpoint) const;

 private:
  std::map<std::string, Site, ByName> sites_;
};

// NCCL joins its host to others by NVLink.
inline bool spans_hosts_by_nvlink(const Route* route) {
  return route != nullptr && std::ranges::count(route->local, "P2P/MNNVL") > 0;
}

}  // namespace commgauge
