#include "measure/runs/rechecks.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace commgauge {
namespace {

constexpr std::size_t most_alone = 24;
constexpr int most_rechecks_in_company = 3;
constexpr int most_rounds = 20;

std::vector<SuspectPair> agree_on_suspects(RankContext& context, const LinkMeter& meter,
                                           const SuspectFinder& find) {
  context.watchdog.expect({"the analysis of the results so far"});
  std::vector<SuspectPair> suspects;
  if (context.rank() == 0) {
    std::unordered_map<Label, int> rank_of;
    for (int rank = 0; rank < context.ranks(); ++rank)
      rank_of.try_emplace(meter.endpoint(rank), rank);
    for (const Suspect& suspect : find()) {
      const auto [src, dst] = suspect.pair;
      if (Path{suspect.backend, suspect.memory} != meter.path() || suspect.phase != meter.phase() ||
          !rank_of.contains(src) || !rank_of.contains(dst) ||
          !meter.measures({rank_of[src], rank_of[dst]}, suspect.test))
        continue;
      suspects.push_back({{rank_of[src], rank_of[dst]}, suspect.metric, suspect.rechecks});
    }
  }
  context.share(suspects);
  return suspects;
}

// Pairs that collided with each other are alike, and so come in a row. Dealing parts them.
void deal(const std::vector<Pair>& pairs, Metric metric, std::size_t batch_size,
          std::vector<Recheck>& plan) {
  std::vector<Recheck> batches((pairs.size() + batch_size - 1) / batch_size, {metric});
  std::set<std::pair<std::size_t, int>> busy;
  std::size_t next = 0;
  for (const Pair pair : pairs) {
    const auto has_room = [&](std::size_t i) {
      return batches[i].pairs.size() < batch_size && !busy.contains({i, pair.src}) &&
             !busy.contains({i, pair.dst});
    };
    std::size_t tried = 0;
    while (tried < batches.size() && !has_room((next + tried) % batches.size())) ++tried;
    const std::size_t chosen =
        tried < batches.size() ? (next + tried) % batches.size() : batches.size();
    if (chosen == batches.size()) batches.push_back({metric});
    batches[chosen].pairs.push_back(pair);
    busy.insert({{chosen, pair.src}, {chosen, pair.dst}});
    next = chosen + 1;
  }
  std::ranges::move(batches, std::back_inserter(plan));
}

}  // namespace

std::vector<Recheck> plan_rechecks(const std::vector<SuspectPair>& suspects, int hosts, int ranks) {
  // However many there are, one pass takes about as long as a few take alone.
  const auto least = static_cast<std::size_t>(std::max(hosts / 8, 1));
  const std::size_t batch_size = std::clamp(suspects.size() / most_alone, least,
                                            std::max(static_cast<std::size_t>(ranks / 4), least));
  std::set<std::pair<Pair, Metric>> planned;
  std::vector<Recheck> plan;
  std::map<Metric, std::vector<Pair>> in_company;
  for (const SuspectPair& suspect : suspects) {
    if (!planned.emplace(suspect.pair, suspect.metric).second) continue;
    if (suspects.size() <= most_alone || suspect.rechecks >= most_rechecks_in_company) {
      plan.push_back({suspect.metric, {suspect.pair}});
    } else {
      in_company[suspect.metric].push_back(suspect.pair);
    }
  }
  std::vector<Recheck> batches;
  for (const auto& [metric, pairs] : in_company) deal(pairs, metric, batch_size, batches);
  plan.insert(plan.begin(), batches.begin(), batches.end());
  return plan;
}

std::vector<Recheck> plan_light_load(const std::vector<Pair>& pairs) {
  std::vector<Recheck> plan;
  deal(pairs, Metric::bandwidth, pairs.size() / most_alone + 1, plan);
  return plan;
}

void recheck_suspects(RankContext& context, LinkMeter& meter, const SuspectFinder& find,
                      double limit_s) {
  const double end_s = context.elapsed_s() + limit_s;
  const auto hosts = static_cast<int>(context.roster.hosts().size());
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<SuspectPair> suspects = agree_on_suspects(context, meter, find);
    if (suspects.empty()) return;
    if (round == 0) context.recorder.stage("retesting slow links");
    // One look alone can clear a healthy pair, so a few suspects get that however late it is.
    const bool are_few = suspects.size() <= most_alone;
    if (context.elapsed_s() > end_s) {
      std::erase_if(suspects, [&](const SuspectPair& one) { return !are_few || one.rechecks > 0; });
    }
    if (suspects.empty()) break;
    for (const Recheck& recheck : plan_rechecks(suspects, hosts, context.ranks())) {
      if (!are_few && context.elapsed_s() > end_s) break;
      meter.recheck(recheck.pairs, recheck.metric);
    }
  }
  context.recorder.note(
      "The time budget ran out before every slow pair was retested. Raise --budget to retest them "
      "all.");
}

}  // namespace commgauge
