#include "measure/runs/rail_stages.hpp"

#include <algorithm>
#include <set>

namespace commgauge {
namespace {

constexpr double shortest_rail_slot_s = 0.1;
constexpr double longest_rail_slot_s = 0.5;
// So many that are all slow again speak for the rest.
constexpr std::size_t most_hosts_rechecked = 16;

// As places in `among`, which also holds for the hosts in all that follows.
std::vector<std::size_t> suspect_hosts(RankContext& context, const std::vector<std::size_t>& among,
                                       CheckPhase phase, const SuspectFinder& find) {
  context.watchdog.expect({"the analysis of the results so far"});
  std::set<std::string_view> names;
  for (const Suspect& suspect : context.rank() == 0 ? find() : std::vector<Suspect>()) {
    if (suspect.phase == phase) names.insert(suspect.pair.src.host().view());
  }
  std::vector<std::size_t> hosts;
  for (std::size_t host = 0; host < among.size(); ++host) {
    if (names.contains(context.roster.hosts()[among[host]])) hosts.push_back(host);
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

// Rails that lie next to each other may share a PCIe switch or a leaf, so a crossing goes half way
// round.
std::vector<Pair> pairs_in(CheckPhase phase, const Roster& roster,
                           const std::vector<std::size_t>& among, const HostPairs& places) {
  std::vector<Pair> pairs;
  for (const auto& [one, other] : places) {
    const std::size_t rails = std::min(roster.ranks_by_host()[among[one]].size(),
                                       roster.ranks_by_host()[among[other]].size());
    std::ranges::copy(pairs_on_all_rails(roster, {{among[one], among[other]}},
                                         phase == CheckPhase::across_rails ? rails / 2 : 0),
                      std::back_inserter(pairs));
  }
  return pairs;
}

}  // namespace

bool do_rails_meet(const RankContext& context, LinkMeter& meter,
                   const std::vector<std::size_t>& hosts) {
  return std::ranges::all_of(rounds_of_neighbours(hosts.size()), [&](const HostPairs& round) {
    const std::vector<Pair> pairs =
        pairs_in(CheckPhase::across_rails, context.roster, hosts, round);
    return meter.working(pairs, CheckPhase::across_rails).size() == pairs.size();
  });
}

void measure_all_rails(RankContext& context, LinkMeter& meter,
                       const std::vector<std::size_t>& hosts, CheckPhase phase,
                       const SuspectFinder& find, double budget_s) {
  const std::vector<HostPairs> rounds = rounds_of_neighbours(hosts.size());
  if (rounds.empty()) return;
  const double slot_s = std::clamp(budget_s / 2 / static_cast<double>(rounds.size()),
                                   shortest_rail_slot_s, longest_rail_slot_s);
  const auto both_ways = [&](const HostPairs& places, bool is_recheck) {
    const std::vector<Pair> pairs = pairs_in(phase, context.roster, hosts, places);
    const bool all_work = meter.measure_in_step(pairs, phase, slot_s, is_recheck);
    meter.measure_in_step(reversed(pairs), phase, slot_s, is_recheck);
    return all_work;
  };
  for (const HostPairs& round : rounds) {
    if (!both_ways(round, false) && phase == CheckPhase::across_rails) return;
  }
  const std::vector<std::size_t> suspects = suspect_hosts(context, hosts, phase, find);
  if (!suspects.empty()) context.recorder.stage("retesting slow links");
  const std::size_t count = std::min(suspects.size(), most_hosts_rechecked);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t host = suspects[i * suspects.size() / count];
    both_ways({{host, partner_of(host, suspects, hosts.size())}}, true);
  }
}

}  // namespace commgauge
