#include "measure/runs/rail_stages.hpp"

#include <algorithm>
#include <set>

namespace commgauge {
namespace {

constexpr double shortest_rail_slot_s = 0.1;
constexpr double longest_rail_slot_s = 0.5;
// So many that are all slow again speak for the rest.
constexpr std::size_t most_hosts_rechecked = 16;

std::vector<std::size_t> suspect_hosts(RankContext& context, CheckPhase phase,
                                       const SuspectFinder& find) {
  context.watchdog.expect({"looking for suspects"});
  std::set<std::string_view> names;
  for (const Suspect& suspect : context.rank() == 0 ? find() : std::vector<Suspect>()) {
    if (suspect.phase == phase) names.insert(suspect.pair.src.host().view());
  }
  std::vector<std::size_t> hosts;
  for (std::size_t host = 0; host < context.roster.hosts().size(); ++host) {
    if (names.contains(context.roster.hosts()[host])) hosts.push_back(host);
  }
  context.share(hosts);
  return hosts;
}

// The nearest that is no suspect, or else the next.
std::size_t partner_of(std::size_t host, const std::vector<std::size_t>& suspects,
                       std::size_t hosts) {
  for (std::size_t distance = 1; distance < hosts; ++distance) {
    for (const std::size_t other : {(host + distance) % hosts, (host + hosts - distance) % hosts}) {
      if (!std::ranges::binary_search(suspects, other)) return other;
    }
  }
  return (host + 1) % hosts;
}

}  // namespace

void measure_all_rails(RankContext& context, LinkMeter& meter, CheckPhase phase,
                       const SuspectFinder& find, double budget_s) {
  const std::size_t hosts = context.roster.hosts().size();
  const std::vector<HostPairs> rounds = rounds_of_neighbours(hosts);
  const double slot_s = std::clamp(budget_s / 2 / static_cast<double>(rounds.size()),
                                   shortest_rail_slot_s, longest_rail_slot_s);
  const bool is_across = phase == CheckPhase::across_rails;
  const auto both_ways = [&](const HostPairs& pairs_of_hosts, bool is_recheck) {
    const std::vector<Pair> pairs =
        pairs_on_all_rails(context.roster, pairs_of_hosts, is_across ? 1 : 0);
    const bool all_work = meter.measure_in_step(pairs, phase, slot_s, is_recheck);
    meter.measure_in_step(reversed(pairs), phase, slot_s, is_recheck);
    return all_work;
  };
  for (const HostPairs& round : rounds) {
    if (!both_ways(round, false) && is_across) return;
  }
  const std::vector<std::size_t> suspects = suspect_hosts(context, phase, find);
  if (!suspects.empty()) context.recorder.stage("measuring suspects again");
  const std::size_t count = std::min(suspects.size(), most_hosts_rechecked);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t host = suspects[i * suspects.size() / count];
    both_ways({{host, partner_of(host, suspects, hosts)}}, true);
  }
}

}  // namespace commgauge
