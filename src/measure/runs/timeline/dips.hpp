// Finds where a pair ran far below its own usual rate.
//
// A pair always runs beside the same other pairs. So a slow NIC, an oversubscribed uplink and a
// collision are all part of its usual rate, and only a change shows.
#pragma once

#include <deque>
#include <map>

#include "measure/runs/timeline/visit.hpp"

namespace commgauge {

struct Dip {
  int src = -1;  // with no pair, all ranks waited between two rounds
  int dst = -1;
  double start_s = 0;
  double end_s = 0;
  double share = 0;  // of the usual rate
  std::uint32_t steps = 0;
  bool is_src_starved = false;
  bool is_dst_starved = false;

  [[nodiscard]] double duration_s() const { return end_s - start_s; }
};

class DipFinder {
 public:
  // A round is judged after `delay` more, which show what is usual even if the soak began in a dip.
  explicit DipFinder(std::size_t delay) : delay_(delay) {}

  // Returns the dips of the round that is now due, if any is.
  std::vector<Dip> add(SoakRound round);
  // Those of the rounds that are not due yet, as far as can be told.
  [[nodiscard]] std::vector<Dip> pending() const;
  // A pair dips below this share of its usual rate. Noise lowers it.
  [[nodiscard]] double typical_limit() const;

 private:
  struct UsualStep {
    std::vector<double> latest_s;
    double best_s = 0;

    void add(double step_s);
  };

  [[nodiscard]] double limit() const;
  void judge(const SoakRound& round, double limit, std::vector<Dip>& dips) const;

  std::size_t delay_;
  std::deque<SoakRound> rounds_;
  std::map<std::pair<int, int>, UsualStep> usual_;
  double sum_of_limits_ = 0;
  double rounds_judged_ = 0;
};

}  // namespace commgauge
