#include "measure/runs/timeline/dips.hpp"

#include <cmath>
#include <optional>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

// On a quiet fabric, a link that falls to half of its rate dips. On any, one at an eighth does.
constexpr double highest_dip_limit = 0.6;
constexpr double lowest_dip_limit = 0.125;
// Of the noise between visits. Its tail is far longer than a normal one.
constexpr double deviations_to_dip = 6;
constexpr std::size_t visits_for_usual_step = 5;
constexpr std::size_t most_visits_for_noise = 1000;
// Shorter waits between rounds are a soak's own overhead.
constexpr double shortest_wait_s = 0.5;

std::optional<double> middle_step_s(const Visit& visit) {
  std::vector<double> steps_s;
  for (const Visit::Part& part : visit.parts) {
    if (part.network_s > 0) steps_s.push_back(part.step_s());
  }
  if (steps_s.empty()) return std::nullopt;
  return order_statistic(std::move(steps_s), 0.49);
}

// The longest run of parts that were all slow.
Visit::Part slowest_stretch(const Visit& visit, double slow_step_s) {
  Visit::Part longest;
  Visit::Part run;
  for (const Visit::Part& part : visit.parts) {
    if (part.steps == 0) continue;
    if (part.step_s() <= slow_step_s) {
      run = {};
      continue;
    }
    run = {run.steps == 0 ? part.start_s : run.start_s, part.end_s, run.network_s + part.network_s,
           run.steps + part.steps};
    if (run.end_s - run.start_s > longest.end_s - longest.start_s) longest = run;
  }
  return longest;
}

}  // namespace

// The best median of some visits in a row: a long dip cannot lower it, nor one lucky visit raise
// it.
void DipFinder::UsualStep::add(double step_s) {
  const bool is_settled = latest_s.size() == visits_for_usual_step;
  if (is_settled) latest_s.erase(latest_s.begin());
  latest_s.push_back(step_s);
  const double now_s = latest_s.size() < 3 ? std::ranges::min(latest_s) : median(latest_s);
  best_s = is_settled ? std::min(best_s, now_s) : now_s;
}

double DipFinder::limit() const {
  std::vector<double> slowness;
  const std::size_t ranks = rounds_.empty() ? 0 : rounds_.front().visits.size();
  const std::size_t stride = ranks * rounds_.size() / most_visits_for_noise | 1U;
  for (std::size_t i = 0; i < ranks * rounds_.size(); i += stride) {
    const Visit& visit = rounds_[i / ranks].visits[i % ranks];
    if (const auto step_s = middle_step_s(visit))
      slowness.push_back(
          std::log(*step_s / usual_.at({visit.src, static_cast<int>(i % ranks)}).best_s));
  }
  if (slowness.empty()) return highest_dip_limit;
  return std::clamp(std::exp(-deviations_to_dip * robust_deviation(std::move(slowness))),
                    lowest_dip_limit, highest_dip_limit);
}

void DipFinder::judge(const SoakRound& round, double limit, std::vector<Dip>& dips) const {
  double length_s = 0;
  double most_starved_s = 0;
  for (int dst = 0; dst < std::ssize(round.visits); ++dst) {
    const Visit& visit = round.visits[static_cast<std::size_t>(dst)];
    for (const Visit::Part& part : visit.parts) length_s = std::max<double>(length_s, part.end_s);
    most_starved_s = std::max<double>(most_starved_s, visit.starved_s);
    const auto usual = usual_.find({visit.src, dst});
    if (usual == usual_.end()) continue;
    const Visit::Part slow = slowest_stretch(visit, usual->second.best_s / limit);
    if (slow.steps == 0) continue;
    Dip dip{visit.src,
            dst,
            round.start_s + slow.start_s,
            round.start_s + slow.end_s,
            usual->second.best_s / slow.step_s(),
            slow.steps};
    const double half_of_loss_s = dip.duration_s() * (1 - dip.share) / 2;
    dip.is_src_starved =
        round.visits[static_cast<std::size_t>(visit.src)].starved_s > half_of_loss_s;
    dip.is_dst_starved = visit.starved_s > half_of_loss_s;
    dips.push_back(dip);
  }
  if (round.waited_s < shortest_wait_s) return;
  dips.push_back({.start_s = round.start_s + length_s,
                  .end_s = round.start_s + length_s + round.waited_s,
                  .is_src_starved = most_starved_s > round.waited_s / 2});
}

std::vector<Dip> DipFinder::add(SoakRound round) {
  for (int dst = 0; const Visit& visit : round.visits) {
    if (const auto step_s = middle_step_s(visit)) usual_[{visit.src, dst}].add(*step_s);
    ++dst;
  }
  rounds_.push_back(std::move(round));
  std::vector<Dip> dips;
  if (rounds_.size() <= delay_) return dips;
  const double now = limit();
  sum_of_limits_ += now;
  ++rounds_judged_;
  judge(rounds_.front(), now, dips);
  rounds_.pop_front();
  return dips;
}

std::vector<Dip> DipFinder::pending() const {
  std::vector<Dip> dips;
  const double now = limit();
  for (const SoakRound& round : rounds_) judge(round, now, dips);
  return dips;
}

double DipFinder::typical_limit() const {
  const auto waiting = static_cast<double>(std::max<std::size_t>(rounds_.size(), 1));
  return (sum_of_limits_ + waiting * limit()) / (rounds_judged_ + waiting);
}

}  // namespace commgauge
