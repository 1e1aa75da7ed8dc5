#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/place/placement.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using HostList = std::vector<std::string>;
using HostSet = std::set<std::string>;

// What falls on all hosts alike, or on pairs that collided, is no reason to prefer one.
HostSet fit_hosts(const Assessment& assessment, Placement& placement) {
  const Decisions& decisions = assessment.decisions;
  HostSet fit(decisions.uncleared.begin(), decisions.uncleared.end());
  const auto falls_on_all = [&](const HostList& hosts) {
    const HostSet concerned(hosts.begin(), hosts.end());
    const auto has_all = [&](const HostList& some) {
      return std::ranges::all_of(some,
                                 [&](const std::string& host) { return concerned.contains(host); });
    };
    return hosts.empty() || (has_all(decisions.cleared) && has_all(decisions.uncleared) &&
                             has_all(decisions.excluded));
  };
  for (const CoverageItem& item : assessment.coverage) {
    if (item.status != CoverageStatus::untested) continue;
    if (item.may_be_congestion() || falls_on_all(item.hosts)) {
      placement.untested.push_back(item);
    } else {
      for (const std::string& host : item.hosts) fit.erase(host);
    }
  }
  for (const Fault& fault : assessment.faults) {
    if (fault.blames_hosts) continue;
    if (falls_on_all(fault.hosts)) {
      placement.unmended.push_back(fault);
    } else {
      for (const std::string& host : fault.hosts) fit.erase(host);
    }
    if (fault.symptom == Symptom::corrupt) fit.clear();
  }
  if (assessment.tiers.empty()) fit.clear();
  fit.insert(assessment.decisions.cleared.begin(), assessment.decisions.cleared.end());
  return fit;
}

class Placer {
 public:
  Placer(const Assessment& assessment, HostSet fit, std::size_t count)
      : maps_(rail_maps(assessment)),
        fit_(std::move(fit)),
        slight_(assessment.slightly_slow_hosts.begin(), assessment.slightly_slow_hosts.end()),
        count_(count),
        are_whole_(std::ranges::all_of(assessment.leaves, &Leaf::is_whole)) {
    for (const RailMap& map : maps_) {
      for (std::size_t i = 0; i < map.switches.size(); ++i) {
        for (const std::string& host : map.switches[i].hosts) switches_of_[host].push_back(i);
      }
    }
  }

  // Each rail's switches are filled in turn, in each pod and in all, with and without slight hosts.
  [[nodiscard]] HostList best() const {
    HostList best;
    std::optional<std::array<std::size_t, 4>> lowest;
    for (std::size_t rail = 0; rail < maps_.size(); ++rail) {
      std::set<std::optional<std::size_t>> pods{std::nullopt};
      for (const RailMap::Switch& one : maps_[rail].switches) pods.insert(one.pod);
      for (const auto& pod : pods) {
        for (const bool takes_slight : {false, true}) {
          HostList hosts = fill(rail, pod, takes_slight);
          if (hosts.size() < count_) continue;
          if (const auto cost = cost_of(hosts); !lowest || cost < *lowest)
            std::tie(lowest, best) = std::pair{cost, hosts};
        }
      }
    }
    return best;
  }

  [[nodiscard]] Spread spread_of(const HostList& hosts) const {
    Spread worst;
    for (std::size_t rail = 0; rail < maps_.size(); ++rail) {
      const Spread own = spread_on(rail, hosts);
      for (const auto member :
           {&Spread::switches, &Spread::pods, &Spread::crossings, &Spread::busiest_uplink})
        worst.*member = std::max(worst.*member, own.*member);
    }
    for (const std::string& host : hosts) {
      if (!fit_.contains(host)) worst.unfit.push_back(host);
      if (fit_.contains(host) && slight_.contains(host)) worst.slightly_slow.push_back(host);
    }
    return worst;
  }

  [[nodiscard]] HostList first_by_name() const {
    HostList hosts;
    for (const auto& entry : switches_of_) hosts.push_back(entry.first);
    std::ranges::sort(hosts, natural_less);
    hosts.resize(count_);
    return hosts;
  }

 private:
  [[nodiscard]] Spread spread_on(std::size_t rail, const HostList& hosts) const {
    std::map<std::size_t, std::size_t> leaving;
    std::set<std::size_t> pods;
    Spread spread;
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      const std::size_t own = switches_of_.at(hosts[i])[rail];
      const std::size_t crosses =
          own == switches_of_.at(hosts[(i + 1) % hosts.size()])[rail] ? 0 : 1;
      spread.crossings += crosses;
      spread.busiest_uplink = std::max(spread.busiest_uplink, leaving[own] += crosses);
      pods.insert(maps_[rail].switches[own].pod);
    }
    spread.switches = leaving.size();
    spread.pods = pods.size();
    return spread;
  }

  [[nodiscard]] std::array<std::size_t, 4> cost_of(const HostList& hosts) const {
    std::array<std::size_t, 4> cost{};
    for (const std::string& host : hosts)
      cost[2] += fit_.contains(host) && slight_.contains(host) ? 1U : 0U;
    for (std::size_t rail = 0; rail < maps_.size(); ++rail) {
      const Spread spread = spread_on(rail, hosts);
      cost.at(are_whole_ ? 0 : 1) += spread.switches;
      cost.at(are_whole_ ? 1 : 0) += spread.pods;
      cost[3] += spread.crossings;
    }
    return cost;
  }

  // The fullest switches, and last the smallest that is enough, which leaves room for other jobs.
  [[nodiscard]] HostList fill(std::size_t rail, std::optional<std::size_t> pod,
                              bool takes_slight) const {
    std::vector<RailMap::Switch> open;
    std::map<std::size_t, std::size_t> pod_sizes;
    for (RailMap::Switch one : maps_[rail].switches) {
      std::erase_if(one.hosts, [&](const std::string& host) {
        return !fit_.contains(host) || (!takes_slight && slight_.contains(host));
      });
      if (one.hosts.empty() || pod.value_or(one.pod) != one.pod) continue;
      std::ranges::stable_sort(one.hosts, {}, [&](const std::string& host) {
        return std::pair{slight_.contains(host), switches_of_.at(host)};
      });
      pod_sizes[one.pod] += one.hosts.size();
      open.push_back(std::move(one));
    }
    std::ranges::stable_sort(open, std::greater(), [&](const RailMap::Switch& one) {
      return std::tuple{one.hosts.size(), pod_sizes[one.pod], ~one.pod};
    });
    std::size_t lacking = count_;
    std::set<std::size_t> used_pods;
    auto next = open.begin();
    for (; next != open.end() && lacking > 0; ++next) {
      if (next->hosts.size() >= lacking) {
        std::iter_swap(
            next, std::ranges::min_element(next, open.end(), {}, [&](const RailMap::Switch& one) {
              return std::tuple{one.hosts.size() < lacking, !used_pods.contains(one.pod),
                                one.hosts.size()};
            }));
        next->hosts.resize(lacking);
      }
      lacking -= next->hosts.size();
      used_pods.insert(next->pod);
    }
    open.erase(next, open.end());
    // Whole switches come first, so that groups of ranks end where they do.
    const std::size_t last_pod = open.empty() ? 0 : open.back().pod;
    std::ranges::stable_sort(open, {}, [&](const RailMap::Switch& one) {
      return std::pair{one.pod == last_pod, one.pod};
    });
    HostList hosts;
    for (const RailMap::Switch& one : open)
      hosts.insert(hosts.end(), one.hosts.begin(), one.hosts.end());
    return hosts;
  }

  std::vector<RailMap> maps_;
  HostSet fit_;
  HostSet slight_;
  std::size_t count_;
  bool are_whole_;  // if not, the count of pods says more than that of leaves
  std::unordered_map<std::string, std::vector<std::size_t>> switches_of_;  // by host and rail
};

}  // namespace

Placement place(const Assessment& assessment, std::size_t count) {
  Placement placement;
  HostSet fit = fit_hosts(assessment, placement);
  placement.fit = fit.size();
  placement.may_split_switches = !std::ranges::all_of(assessment.leaves, &Leaf::is_whole);
  if (count == 0 || fit.size() < count) return placement;
  const Placer placer(assessment, std::move(fit), count);
  placement.hosts = placer.best();
  placement.spread = placer.spread_of(placement.hosts);
  placement.of_first = placer.spread_of(placer.first_by_name());
  return placement;
}

}  // namespace commgauge
