// A soak of hosts whose links change over time, as its ranks would report it.
#pragma once

#include <functional>

#include "measure/job/schedule.hpp"
#include "measure/runs/timeline/timeline.hpp"
#include "support/checked.hpp"

namespace commgauge::testing {

// The share of its usual rate that a pair gets at a time.
using ShareAt = std::function<double(int src, int dst, double time_s)>;

struct Flapping {
  std::set<int> hosts;
  Direction direction = Direction::both;
  double share = 0.05;
  double first_s = 3;
  double length_s = 1;
  double period_s = 10;

  double operator()(int src, int dst, double time_s) const {
    const bool is_hit = (direction != Direction::receive && hosts.contains(src)) ||
                        (direction != Direction::send && hosts.contains(dst));
    return is_hit && time_s >= first_s && std::fmod(time_s - first_s, period_s) < length_s ? share
                                                                                           : 1;
  }
};

class SoakedCluster {
 public:
  // With `collides`, each pair has its own usual rate, down to a quarter of the fastest.
  SoakedCluster(int hosts, unsigned seed, double noise = 0.03, bool collides = false)
      : hosts_(hosts), random_(seed), noise_(0, noise), collides_(collides) {}

  Results soak(double duration_s, const ShareAt& share_at, int starved_host = -1) {
    Results results = healthy_check(std::min(hosts_, 16), 0.01, random_);
    std::vector<std::string> names;
    std::vector<SoakRank> ranks;
    for (int host = 0; host < hosts_; ++host) {
      names.push_back(host_name(host));
      ranks.push_back({names.back(), names.back(), names.back()});
    }
    const Schedule schedule(Roster(names), {.rounds = 15});
    std::vector<std::vector<Pair>> rounds;
    for (std::size_t slot = 0; slot < schedule.size(); slot += 2)
      rounds.push_back(schedule.slot(slot));
    DipFinder dips(3 * rounds.size());
    Timeline timeline(ranks, hosts_ % 2 == 0 ? 0.15 : 0.4);
    double now_s = 0;
    for (std::size_t turn = 0; now_s < duration_s; ++turn) {
      if (turn % rounds.size() == 0) shuffle_rounds(rounds, random_);
      SoakRound round{.start_s = now_s, .visits = std::vector<Visit>(names.size())};
      for (const Pair pair : rounds[turn % rounds.size()])
        now_s = std::max(now_s, exchange(pair, share_at, starved_host, round));
      timeline.add(dips.add(std::move(round)));
    }
    timeline.add(dips.pending());
    results.provenance[0].soaks = {{.started = "2026-03-01T02:00:00Z",
                                    .planned_s = duration_s,
                                    .duration_s = now_s,
                                    .ends = names.size(),
                                    .busy_share = 0.95,
                                    .visible_share = dips.typical_limit(),
                                    .visible_s = 0.45,
                                    .series = std::move(timeline).finish()}};
    return results;
  }

 private:
  static constexpr double round_s = 0.25;
  static constexpr double step_s = 0.03;

  // Returns when the pair is done.
  double exchange(Pair pair, const ShareAt& share_at, int starved_host, SoakRound& round) {
    const double usual = collides_ ? 1.0 / (1 + (pair.src * 7 + pair.dst * 13) % 4) : 1;
    const double luck = std::exp(noise_(random_));
    double time_s = 0;
    for (int step = 0; step < 2 || time_s < round_s; ++step, std::swap(pair.src, pair.dst)) {
      const double began_s = time_s;
      double left_s = step_s * luck;
      while (left_s > 1e-9) {
        const double share = usual * share_at(pair.src, pair.dst, round.start_s + time_s);
        const double spent_s = left_s < share * step_s ? left_s / share : step_s;
        left_s -= share * spent_s;
        time_s += spent_s;
      }
      Visit& visit = round.visits[static_cast<std::size_t>(pair.dst)];
      visit.src = pair.src;
      visit.add_step(began_s, time_s, time_s - began_s, round_s);
    }
    if (pair.src == starved_host || pair.dst == starved_host)
      round.visits[static_cast<std::size_t>(starved_host)].starved_s =
          static_cast<float>(time_s - round_s);
    return round.start_s + time_s;
  }

  int hosts_;
  std::mt19937 random_;
  std::normal_distribution<double> noise_;
  bool collides_;
};

}  // namespace commgauge::testing
