#include "measure/runs/rechecks.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace commgauge {
namespace {

constexpr std::size_t most_alone = 24;
constexpr int most_rechecks_in_company = 2;
constexpr int most_rounds = 20;

std::vector<SuspectPair> agree_on_suspects(RankContext& context, const LinkMeter& meter,
                                           const SuspectFinder& find) {
  context.watchdog.expect({"looking for suspects"});
  std::vector<SuspectPair> suspects;
  if (context.rank() == 0) {
    std::unordered_map<Label, int> rank_of;
    for (int rank = 0; rank < context.ranks(); ++rank)
      rank_of.try_emplace(meter.endpoint(rank), rank);
    for (const Suspect& suspect : find()) {
      const auto [src, dst] = suspect.pair;
      if (Path{suspect.backend, suspect.memory} != meter.path() || suspect.phase != meter.phase() ||
          !rank_of.contains(src) || !rank_of.contains(dst))
        continue;
      suspects.push_back({{rank_of[src], rank_of[dst]}, suspect.metric, suspect.rechecks});
    }
  }
  context.share(suspects);
  return suspects;
}

}  // namespace

std::vector<Recheck> plan_rechecks(const std::vector<SuspectPair>& suspects, int endpoints) {
  const auto batch_size = static_cast<std::size_t>(std::max(endpoints / 8, 1));
  std::vector<Recheck> plan;
  std::vector<std::size_t> unfilled;
  std::set<std::pair<Pair, Metric>> planned;
  for (const SuspectPair& suspect : suspects) {
    const Pair pair = suspect.pair;
    if (!planned.emplace(pair, suspect.metric).second) continue;
    if (suspects.size() <= most_alone || suspect.rechecks >= most_rechecks_in_company) {
      plan.push_back({suspect.metric, {pair}});
      continue;
    }
    auto batch = std::ranges::find_if(unfilled, [&](std::size_t i) {
      return plan[i].metric == suspect.metric &&
             std::ranges::none_of(plan[i].pairs, [&](Pair other) {
               return other.src == pair.src || other.src == pair.dst || other.dst == pair.src ||
                      other.dst == pair.dst;
             });
    });
    if (batch == unfilled.end()) {
      batch = unfilled.insert(batch, plan.size());
      plan.push_back({suspect.metric, {}});
    }
    plan[*batch].pairs.push_back(pair);
    if (plan[*batch].pairs.size() == batch_size) unfilled.erase(batch);
  }
  return plan;
}

void recheck_suspects(RankContext& context, LinkMeter& meter, const SuspectFinder& find,
                      double limit_s) {
  const double end_s = context.elapsed_s() + limit_s;
  const auto hosts = static_cast<int>(context.roster.hosts().size());
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<SuspectPair> suspects = agree_on_suspects(context, meter, find);
    if (suspects.empty()) return;
    if (round == 0) context.recorder.stage("measuring suspects again");
    // One look alone can clear a healthy pair, so a few suspects get that however late it is.
    const bool are_few = suspects.size() <= most_alone;
    if (context.elapsed_s() > end_s) {
      std::erase_if(suspects, [&](const SuspectPair& one) { return !are_few || one.rechecks > 0; });
    }
    if (suspects.empty()) break;
    for (const Recheck& recheck : plan_rechecks(suspects, hosts)) {
      if (!are_few && context.elapsed_s() > end_s) break;
      meter.recheck(recheck.pairs, recheck.metric);
    }
  }
  context.recorder.note("The budget ran out before every suspect was measured again.");
}

}  // namespace commgauge
