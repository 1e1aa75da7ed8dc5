#include "analysis/history/change_points.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/history/odd_runs.hpp"
#include "analysis/history/sums.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// In deviations: what is tried as a step.
constexpr double candidate_deviations = 3;
// In variances: how much better a slope must fit than one step, and what each further step costs.
constexpr double drift_margin = 5;
constexpr double slope_margin = 1;  // to be likelier than the step
constexpr double step_cost = 6;
constexpr double most_correlation = 0.6;
constexpr double widest_noise = 2;  // times that between neighbours

// How much likelier than a finding a possible step or a spike may be in noise alone.
constexpr double possible_step_allowance = 10;
constexpr double spike_allowance = 3;

// A run that was set aside.
struct Stray {
  std::size_t place;  // of the next that was not
  double value;
};

// The levels of the runs that are not spikes.
class Stretches {
 public:
  Stretches(std::vector<double> values, std::vector<Stray> strays, double rough_noise,
            double chance)
      : values_(std::move(values)),
        strays_(std::move(strays)),
        sums_(values_),
        chance_(chance),
        cuts_{0, values_.size()} {
    propose(candidate_deviations * rough_noise);
    while (drop_weakest()) {
    }
  }

  [[nodiscard]] const std::vector<std::size_t>& cuts() const { return cuts_; }
  [[nodiscard]] double noise() const { return noise_; }
  [[nodiscard]] double level_at(std::size_t index) const {
    const auto next = std::upper_bound(cuts_.begin() + 1, cuts_.end() - 1, index);
    return sums_.mean(next[-1], *next);
  }
  // In deviations, for one of twice as many tests as there are runs: a step or an episode may start
  // at each.
  [[nodiscard]] double critical(double allowance = 1) const {
    return t_exceeded_with(std::min(allowance * chance_ / real(2 * values_.size()), 0.2) / 2,
                           freedom());
  }

  // Steps in one direction are one drift, if that fits them better.
  [[nodiscard]] std::vector<Move> moves() const {
    std::vector<Move> moves;
    for (std::size_t first = 1; first + 1 < cuts_.size();) {
      std::size_t last = first;
      while (last + 2 < cuts_.size() && step_at(last + 1).size * step_at(first).size > 0) ++last;
      std::optional<Move> drift = drift_over(first, last);
      while (!drift && last > first) drift = drift_over(first, --last);
      moves.push_back(drift.value_or(step_at(first)));
      moves.back().strength /= noise_;
      moves.back().fits_a_slope = !drift && drift_over(first, first, slope_margin);
      first = last + 1;
    }
    return moves;
  }

  [[nodiscard]] std::optional<Move> possible_step(double least) const {
    const Move step = sums_.best_step(cuts_.end()[-2], cuts_.back());
    const double others = std::max(squares() - step.strength * step.strength, 0.0);
    const double noise =
        std::max(std::sqrt(others / std::max(freedom() - 1, 1.0)) * inflation_, quietest_series);
    return step.size >= least && step.strength > critical(possible_step_allowance) * noise
               ? std::optional(step)
               : std::nullopt;
  }

 private:
  [[nodiscard]] double freedom() const {
    return std::max(real(values_.size()) - real(cuts_.size() - 1), 1.0);
  }
  [[nodiscard]] Move step_at(std::size_t cut) const {
    return sums_.fit(cuts_[cut - 1], cuts_[cut], cuts_[cut], cuts_[cut + 1]);
  }
  [[nodiscard]] double squares() const {
    double sum = 0;
    for (std::size_t cut = 1; cut < cuts_.size(); ++cut)
      sum += sums_.squares(cuts_[cut - 1], cuts_[cut]);
    return sum;
  }

  // Halves, quarters and so on are searched too, or a short episode would be lost in a long series.
  void propose(double least_strength) {
    for (std::size_t cut = 1; cut < cuts_.size();) {
      const std::size_t from = cuts_[cut - 1];
      const std::size_t to = cuts_[cut];
      Move best;
      for (std::size_t width = to - from; width >= least_runs; width = width * 2 / 3) {
        for (std::size_t first = from; first + width / 2 < to; first += width / 2) {
          const Move step = sums_.best_step(first, std::min(first + width, to));
          if (step.strength > best.strength) best = step;
        }
      }
      if (best.strength > least_strength) {
        cuts_.insert(cuts_.begin() + static_cast<std::ptrdiff_t>(cut), best.at);
      } else {
        ++cut;
      }
    }
  }

  // Where one night is like the one before, a few nights say less than their number.
  void measure_noise() {
    double products = 0;
    double gaps = 0;
    for (std::size_t cut = 1; cut < cuts_.size(); ++cut) {
      const double level = sums_.mean(cuts_[cut - 1], cuts_[cut]);
      for (std::size_t i = cuts_[cut - 1] + 1; i < cuts_[cut]; ++i) {
        products += (values_[i] - level) * (values_[i - 1] - level);
        gaps += std::pow(values_[i] - values_[i - 1], 2);
      }
    }
    const double sum = squares();
    const double correlation = std::clamp(
        products / std::max(sum, 1e-12) - 1 / std::sqrt(freedom()), 0.0, most_correlation);
    noise_ = std::max(std::sqrt(sum / freedom()), quietest_series);
    // A drift would else pass for noise, and hide itself.
    const double most = widest_noise * std::max(std::sqrt(gaps / 2 / freedom()), quietest_series);
    inflation_ = std::min(std::sqrt((1 + correlation) / (1 - correlation)), most / noise_);
  }

  // Of two or three runs, each must lie nearer to the new level: one high run is no step.
  [[nodiscard]] bool is_shared(const Move& step) const {
    const double middle = sums_.mean(step.from, step.at) + step.size / 2;
    for (std::size_t i = step.at - std::min<std::size_t>(step.at - step.from, 3);
         i < std::min(step.to, step.at + 3); ++i) {
      const bool is_after = i >= step.at;
      const std::size_t length = is_after ? step.to - step.at : step.at - step.from;
      if (length <= 3 && ((values_[i] - middle) * step.size > 0) != is_after) return false;
    }
    return true;
  }

  // Where launches fall into kinds, setting single ones aside leaves what looks like steps. So a
  // step must also hold with those runs, though none counts for more than the step itself.
  [[nodiscard]] double strength_with_strays(const Move& step) const {
    std::array<double, 2> counts{real(step.at - step.from), real(step.to - step.at)};
    std::array<double, 2> pulls{};
    double sum = noise_ * noise_ * freedom();
    for (const auto& [place, value] : strays_) {
      const std::size_t before = place - (place > 0 ? 1 : 0);
      const std::size_t beside =
          std::abs(value - level_at(before)) < std::abs(value - level_at(place))
              ? before
              : std::min(place, values_.size() - 1);
      const double pull =
          std::clamp(value - level_at(beside), -std::abs(step.size), std::abs(step.size));
      sum += pull * pull;
      if (beside < step.from || beside >= step.to) continue;
      ++counts.at(beside < step.at ? 0 : 1);
      pulls.at(beside < step.at ? 0 : 1) += pull;
    }
    const double size = step.size + pulls[1] / counts[1] - pulls[0] / counts[0];
    return std::abs(size) * noise_ /
           std::sqrt((1 / counts[0] + 1 / counts[1]) * sum / (freedom() + real(strays_.size())));
  }

  // Each pass takes every weak step that is weaker than its neighbours.
  bool drop_weakest() {
    std::vector<double> strengths(cuts_.size(), HUGE_VAL);
    for (std::size_t cut = 1; cut + 1 < cuts_.size(); ++cut) {
      if (const Move best = sums_.best_step(cuts_[cut - 1], cuts_[cut + 1]); best.strength > 0)
        cuts_[cut] = best.at;
    }
    measure_noise();
    for (std::size_t cut = 1; cut + 1 < cuts_.size(); ++cut) {
      const Move step = step_at(cut);
      strengths[cut] = is_shared(step) ? std::min(step.strength, strength_with_strays(step)) : 0;
    }
    const double needed = critical() * noise_ * inflation_;
    const double weakest = std::ranges::min(strengths);
    if (weakest >= needed) return false;
    std::vector<std::size_t> kept{0};
    for (std::size_t cut = 1; cut + 1 < cuts_.size(); ++cut) {
      const double own = strengths[cut];
      const bool goes = own < needed && own <= 1.2 * weakest && own < strengths[cut - 1] &&
                        own <= strengths[cut + 1];
      if (!goes) kept.push_back(cuts_[cut]);
    }
    kept.push_back(values_.size());
    cuts_ = std::move(kept);
    return true;
  }

  [[nodiscard]] std::optional<Move> drift_over(std::size_t first, std::size_t last,
                                               double margin = drift_margin) const {
    const Move drift = sums_.best_drift(cuts_[first - 1], cuts_[last + 1]);
    if (drift.size * step_at(first).size <= 0) return std::nullopt;
    double as_steps = 0;
    for (std::size_t cut = first; cut <= last + 1; ++cut)
      as_steps += sums_.squares(cuts_[cut - 1], cuts_[cut]);
    const double as_drift = sums_.squares(drift.from, drift.to) - drift.strength * drift.strength;
    const double gain = as_steps - as_drift;
    const double variance = std::max((squares() - std::max(gain, 0.0)) / freedom(), 1e-10);
    return gain / variance + step_cost * real(last - first) > margin ? std::optional(drift)
                                                                     : std::nullopt;
  }

  std::vector<double> values_;
  std::vector<Stray> strays_;
  Sums sums_;
  double chance_;
  std::vector<std::size_t> cuts_;  // where each stretch starts, and the end
  double noise_ = 0;
  double inflation_ = 1;
};

// The runs of `kept` that lie in no episode which could be luck.
std::vector<std::size_t> lasting_runs(std::span<const double> figures,
                                      const std::vector<std::size_t>& kept,
                                      const Stretches& stretches, const Odds& odds) {
  const std::vector<std::size_t>& cuts = stretches.cuts();
  const auto length = [&](std::size_t cut) {
    return cut == 0 || cut == cuts.size() ? 0 : cuts[cut] - cuts[cut - 1];
  };
  std::vector<std::size_t> lasting;
  for (std::size_t cut = 1; cut < cuts.size(); ++cut) {
    const auto episode = std::span(kept).subspan(cuts[cut - 1], length(cut));
    const std::size_t longer = length(cut - 1) > length(cut + 1) ? cut - 1 : cut + 1;
    if (length(longer) >= episode.size() &&
        could_be_luck(
            figures,
            {episode.front(), episode.back() + 1, figures[0] + stretches.level_at(cuts[longer - 1]),
             figures[0] + stretches.level_at(cuts[cut - 1])},
            odds))
      continue;
    lasting.insert(lasting.end(), episode.begin(), episode.end());
  }
  return lasting;
}

// Steps that are each too small to matter are a drift, if together they do.
std::vector<Move> with_small_ones_joined(const std::vector<Move>& moves, double least) {
  std::vector<Move> joined;
  for (std::size_t first = 0, last = 0; first < moves.size(); first = last) {
    Move whole = moves[first];
    for (++last; last < moves.size() && std::abs(moves[first].size) < least &&
                 std::abs(moves[last].size) < least;
         ++last) {
      whole.until = moves[last].until;
      whole.to = moves[last].to;
      whole.size += moves[last].size;
      whole.strength = std::hypot(whole.strength, moves[last].strength);
    }
    if (std::abs(whole.size) >= least) {
      joined.push_back(whole);
    } else {
      std::ranges::copy(std::span(moves).first(last).subspan(first), std::back_inserter(joined));
    }
  }
  return joined;
}

// One run is no level to hold the others against, but it may be the one that was accepted.
std::optional<Move> step_after_first(std::span<const double> figures, double least) {
  const auto later = figures.subspan(1);
  const double size = median({later.begin(), later.end()}) - figures[0];
  return size >= least && std::ranges::min(later) - figures[0] > 0.75 * size
             ? std::optional(Move{1, 1, 0, figures.size(), size})
             : std::nullopt;
}

}  // namespace

ChangePoints change_points_of(std::span<const double> measured, double least, const Odds& odds) {
  const double rough_noise = noise_between_neighbours(measured);
  const std::vector<double> figures = with_calm_episodes(measured, least, rough_noise);
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (!stands_alone(figures, i, rough_noise)) kept.push_back(i);
  }
  const auto stretches_of_kept = [&] {
    std::vector<double> values;
    std::vector<Stray> strays;
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (std::ranges::binary_search(kept, i)) {
        values.push_back(figures[i] - figures[0]);
      } else {
        strays.push_back({values.size(), figures[i] - figures[0]});
      }
    }
    return Stretches(std::move(values), std::move(strays), rough_noise, odds.false_move);
  };
  if (kept.size() < 3) return {.noise = rough_noise, .resolution = HUGE_VAL};
  Stretches stretches = stretches_of_kept();

  for (int pass = 0; pass < 3; ++pass) {
    std::vector<std::size_t> lasting = lasting_runs(figures, kept, stretches, odds);
    if (lasting.size() == kept.size() || lasting.size() < least_runs) break;
    kept = std::move(lasting);
    stretches = stretches_of_kept();
  }

  const auto placed = [&](Move move) {
    // Runs that were set aside just before a step belong to it, if they lie beyond its middle.
    const double middle = figures[0] + stretches.level_at(move.at - 1) + move.size / 2;
    std::size_t at = kept[move.at];
    while (!move.is_drift() && at - 1 > kept[move.at - 1] &&
           (figures[at - 1] - middle) * move.size > 0)
      --at;
    move.until = move.is_drift() ? kept[move.until] : at;
    move.at = at;
    move.from = kept[move.from];
    move.to = kept[move.to - 1] + 1;
    return move;
  };
  const double noise = stretches.noise();
  ChangePoints points{
      .noise = noise,
      .resolution = stretches.critical() * noise * std::sqrt(1 / 3.0 + 1 / real(kept.size()))};
  for (const Move& move : with_small_ones_joined(stretches.moves(), least))
    points.moves.push_back(placed(move));
  // An episode that could be luck widens the noise, and would hide every bad night.
  const double least_spike =
      std::max(least, std::min(noise, 4 * rough_noise) * stretches.critical(spike_allowance));
  if (points.moves.empty()) points.possible_step = step_after_first(figures, 2 * least_spike);
  if (const auto possible_step = stretches.possible_step(least))
    points.possible_step = placed(*possible_step);
  for (std::size_t i = 0, next = 0; i < figures.size(); ++i) {
    while (next < kept.size() && kept[next] < i) ++next;
    // Between two levels, it must differ from both.
    const double own = figures[i] - figures[0];
    const double size = std::min(own - stretches.level_at(next),
                                 own - stretches.level_at(next - (next > 0 ? 1 : 0)));
    const auto starts_here = [&](const Move& move) {
      return move.at <= i && move.at > (next > 0 ? kept[next - 1] : 0) && size < move.size;
    };
    if (size >= least_spike && std::ranges::none_of(points.moves, starts_here))
      points.spikes.push_back({i, i, i - std::min<std::size_t>(i, 5), i + 1, size, size / noise});
  }
  return points;
}

}  // namespace commgauge
