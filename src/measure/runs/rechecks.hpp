// Measures suspects again, so that congestion and blips are not blamed on hardware.
#pragma once

#include <functional>

#include "commgauge/pairs.hpp"
#include "measure/runs/links.hpp"

namespace commgauge {

// Rank 0 calls it, to learn what the results so far leave suspect.
using SuspectFinder = std::function<std::vector<Suspect>()>;

struct Recheck {
  Metric metric = Metric::bandwidth;
  std::vector<Pair> pairs;  // disjoint, and measured at once
};

struct SuspectPair {
  Pair pair;
  Metric metric = Metric::bandwidth;
  int rechecks = 0;
};

// A few suspects each run alone. Of many, most are cleared sooner in batches of new company.
std::vector<Recheck> plan_rechecks(const std::vector<SuspectPair>& suspects, int hosts, int ranks);

// Each pair once, with a small part of them running at a time.
std::vector<Recheck> plan_light_load(const std::vector<Pair>& pairs);

// Goes on until nothing is suspect or `limit_s` is spent, and a little longer for a few suspects.
void recheck_suspects(RankContext& context, LinkMeter& meter, const SuspectFinder& find,
                      double limit_s);

}  // namespace commgauge
