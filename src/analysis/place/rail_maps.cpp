#include <algorithm>
#include <map>
#include <set>

#include "analysis/matrix/partition.hpp"
#include "analysis/place/placement.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using Labels = std::vector<std::optional<std::size_t>>;  // by host, the index of its leaf

// Faults and gaps hide some hosts' leaves on some rails. So rails agree if the leaves of them all,
// joined where they share a host, are no larger than the largest of any one.
std::optional<Partition> common_leaves(const std::vector<Labels>& rails,
                                       const std::vector<Leaf>& leaves) {
  Partition joined(rails[0].size());
  for (const Labels& labels : rails) {
    std::map<std::size_t, std::size_t> first_host;
    for (std::size_t host = 0; host < labels.size(); ++host) {
      if (const auto leaf = labels[host])
        joined.join(host, first_host.try_emplace(*leaf, host).first->second);
    }
  }
  std::size_t largest = 0;
  for (const Leaf& leaf : leaves) largest = std::max(largest, leaf.endpoints.size());
  std::map<std::size_t, std::size_t> sizes;
  for (std::size_t host = 0; host < rails[0].size(); ++host) {
    if (++sizes[joined.root(host)] > largest) return std::nullopt;
  }
  return joined;
}

}  // namespace

std::vector<RailMap> rail_maps(const Assessment& assessment) {
  const Names hosts = assessment.decisions.all_hosts();
  if (hosts.empty()) return {};
  if (assessment.leaves.empty()) return {{.switches = {{.hosts = hosts}}}};

  std::vector<std::string> names;
  std::vector<Labels> rails;
  for (std::size_t i = 0; i < assessment.leaves.size(); ++i) {
    const Leaf& leaf = assessment.leaves[i];
    const auto rail = static_cast<std::size_t>(std::ranges::find(names, leaf.rail) - names.begin());
    if (rail == names.size()) {
      names.push_back(leaf.rail);
      rails.emplace_back(hosts.size());
    }
    for (const Endpoint endpoint : leaf.endpoints) {
      const auto host = std::ranges::lower_bound(hosts, endpoint.host().view(), natural_less);
      if (host != hosts.end() && *host == endpoint.host().view())
        rails[rail][static_cast<std::size_t>(host - hosts.begin())] = i;
    }
  }
  std::optional<Partition> common = common_leaves(rails, assessment.leaves);
  std::vector<RailMap> maps;
  for (std::size_t rail = 0; rail < (common ? 1 : rails.size()); ++rail) {
    RailMap& map = maps.emplace_back(RailMap{names[rail]});
    std::map<std::size_t, std::size_t> index_of;
    for (std::size_t host = 0; host < hosts.size(); ++host) {
      const auto leaf = rails[rail][host];
      const std::size_t label =
          common ? common->root(host) : leaf.value_or(assessment.leaves.size() + host);
      const auto [entry, is_new] = index_of.try_emplace(label, map.switches.size());
      if (is_new) map.switches.emplace_back();
      RailMap::Switch& own = map.switches[entry->second];
      own.hosts.push_back(hosts[host]);
      if (leaf)
        std::tie(own.name, own.pod) =
            std::tie(assessment.leaves[*leaf].name, assessment.leaves[*leaf].pod);
    }
  }
  return maps;
}

}  // namespace commgauge
