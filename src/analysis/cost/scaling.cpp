#include "analysis/cost/scaling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/matrix/traffic.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// The constants were chosen on real clusters; docs/how-it-works/performance.md has the check.
constexpr std::size_t runs_in_fit = 4;
constexpr std::size_t runs_in_trend = 2;
constexpr int neighbouring_doublings = 3;
constexpr double trend_kept = 0.9;
constexpr double unknown_scatter = 0.22;

double stretched(double scale, double power) {
  return power == 0 ? std::log(scale) : (std::pow(scale, power) - 1) / power;
}

double square(double value) { return value * value; }

double first_power_of_two(const Curve& curve) {
  return std::exp2(std::floor(std::log2(std::max(curve.sizes()[0], 1.0))));
}

}  // namespace

Scaling::Scaling(Operation op, std::vector<Curve> curves, std::optional<double> one_node_us)
    : op_(op), curves_(std::move(curves)), one_node_us_(one_node_us) {
  std::vector<Growth> fits = fits_to(curves_);
  growth_ = *std::ranges::min_element(fits, {}, &Growth::misfit);
  std::erase_if(fits, [&](const Growth& fit) {
    return curves_.size() > 1 && fit.misfit > growth_.misfit + 0.0002;
  });
  rivals_ = {fits.front(), fits.back()};
  latency_surprise_ = find_latency_surprise();
  excess_by_doubling_ = find_excess_by_doubling();
  const std::size_t first = curves_.size() - std::min(curves_.size(), runs_in_fit);
  for (std::size_t i = first; i < curves_.size(); ++i)
    raggedness_ += curves_[i].raggedness() / static_cast<double>(curves_.size() - first);
}

Scaling::Growth Scaling::fit(std::span<const Curve> runs, double power) const {
  const Curve& last = runs.back();
  const double end = stretched(scale_of(last.shape()), power);
  const double usual = goes_rank_by_rank(op_) ? 1 : 0;
  // Libraries use a tree or a ring; anything between must earn its place.
  Growth growth{power, 0, 0.01 * std::min(square(power - usual), 0.05 + square(power + usual - 1))};

  std::vector<std::pair<double, double>> drops;  // in scale and in latency, from the last run
  for (std::size_t i = runs.size() - std::min(runs.size(), runs_in_fit); i + 1 < runs.size(); ++i) {
    drops.emplace_back(end - stretched(scale_of(runs[i].shape()), power),
                       last.latency_us() - runs[i].latency_us());
  }
  if (drops.empty() && one_node_us_) drops.emplace_back(end, last.latency_us() - *one_node_us_);
  if (drops.empty()) {
    const int ranks = last.shape().ranks;
    const double share = rounds(op_, is_local() ? 1 : last.shape().ranks_per_node());
    const bool is_flat = rounds(op_, 2 * ranks) == rounds(op_, ranks);
    drops.emplace_back(end, is_flat ? 0 : last.latency_us() * (1 - share / rounds(op_, ranks)));
  }
  double product = 0;
  double norm = 0;
  for (const auto& [scale, us] : drops) {
    product += scale * us;
    norm += scale * scale;
  }
  growth.slope = std::max(product / norm, 0.0);
  for (const auto& [scale, us] : drops) {
    growth.misfit += square((us - growth.slope * scale) / last.latency_us());
  }
  // A line that gives a single node a negative latency bends the wrong way.
  growth.misfit += square(std::min(1 - growth.slope * end / last.latency_us(), 0.0));
  return growth;
}

std::vector<Scaling::Growth> Scaling::fits_to(std::span<const Curve> runs) const {
  std::vector<Growth> fits;
  for (int tenths = 0; tenths <= 10; ++tenths) fits.push_back(fit(runs, tenths / 10.0));
  return fits;
}

double Scaling::latency_us(const Growth& growth, const Curve& base, double scale) const {
  const double from = scale_of(base.shape());
  const double rise = stretched(scale, growth.power) - stretched(from, growth.power);
  return std::max(base.latency_us() + growth.slope * rise,
                  base.latency_us() * std::min((scale - 1) / (from - 1), 1.0));
}

std::optional<Scaling> Scaling::reaching(double bytes) const {
  double least = HUGE_VAL;
  for (const Curve& curve : curves_) least = std::min(least, curve.gap(bytes));
  const auto reaches = [&](const Curve& curve) {
    return curve.gap(bytes) <= least + neighbouring_doublings;
  };
  if (std::ranges::all_of(curves_, reaches)) return std::nullopt;
  std::vector<Curve> kept;
  std::ranges::copy_if(curves_, std::back_inserter(kept), reaches);
  return Scaling(op_, std::move(kept), one_node_us_);
}

std::vector<double> Scaling::ends_below(double bytes) const {
  double largest = 0;
  for (const Curve& curve : curves_) largest = std::max(largest, curve.sizes().back());
  std::vector<double> ends;
  for (const Curve& curve : curves_) {
    const double end = std::ldexp(curve.sizes().back(), neighbouring_doublings);
    if (end < std::min(bytes, largest)) ends.push_back(end);
  }
  return ends;
}

double Scaling::rounds_on(int ranks) const {
  if (family_of(op_) != Family::collective) return rounds(op_, ranks);
  return passes(op_) * stretched(ranks, growth_.power) / stretched(2, growth_.power);
}

Shape Scaling::counterpart(const Shape& target) const {
  if (is_local()) return {1, target.ranks};
  const Shape& own = curves_.back().shape();
  const bool is_alike = own.ranks_per_node() == target.ranks_per_node();
  return {target.nodes, is_alike ? target.ranks : target.nodes * own.ranks_per_node(), own.sharing};
}

// A larger group takes more rounds. A tree's rounds only add latency. Rank by rank, each round
// carries a smaller block, and so the protocol switches move to larger sizes.
double Scaling::carry(const Curve& from, const Shape& to, double bytes, double latency_us) const {
  const double same_traffic = bytes * traffic(op_, to) / traffic(op_, from.shape());
  const double more_rounds = latency_us / from.latency_us();
  if (goes_rank_by_rank(op_)) return more_rounds * from.at(same_traffic / more_rounds);
  const double us = from.at(same_traffic);
  return us + (more_rounds - 1) * std::min(from.latency_us(), us);
}

// How much faster than carry() says the time grew over the last runs, at sizes near this one:
// congestion, mostly. Each is an exponent of the scale.
std::vector<double> Scaling::excess_growth(double bytes) const {
  const Curve& last = curves_.back();
  const double centre = std::clamp(bytes, last.sizes().front(), last.sizes().back());
  std::vector<double> exponents;
  for (std::size_t back = 1; back <= runs_in_trend && back < curves_.size(); ++back) {
    const Curve& earlier = curves_[curves_.size() - 1 - back];
    const double largest = std::min(last.sizes().back(), 2.1 * earlier.sizes().back());
    for (int step = -neighbouring_doublings; step <= neighbouring_doublings; ++step) {
      const double size = std::ldexp(centre, step);
      if (size < last.sizes().front() || size > largest) continue;
      exponents.push_back(
          std::log(last.at(size) / carry(earlier, last.shape(), size, last.latency_us())) /
          std::log(scale_of(last.shape()) / scale_of(earlier.shape())));
    }
  }
  return exponents;
}

std::vector<double> Scaling::find_excess_by_doubling() const {
  std::vector<double> medians;
  for (double size = first_power_of_two(curves_.back());; size *= 2) {
    const std::vector<double> excess = excess_growth(size);
    medians.push_back(excess.empty() ? 0 : std::max(median(excess), 0.0));
    if (size >= curves_.back().sizes().back()) return medians;
  }
}

// How far the smaller runs miss the latency of the largest, as a logarithm for each doubling.
double Scaling::find_latency_surprise() const {
  if (curves_.size() < 2) return 0;
  const Curve& last = curves_.back();
  const Curve& before = curves_.end()[-2];
  const Growth smaller =
      std::ranges::min(fits_to(std::span(curves_).first(curves_.size() - 1)), {}, &Growth::misfit);
  const double scale = scale_of(last.shape());
  return std::abs(std::log(last.latency_us() / latency_us(smaller, before, scale))) /
         std::max(std::log2(scale / scale_of(before.shape())), 1.0);
}

Guess Scaling::between(const Curve& below, const Curve& above, const Shape& shape,
                       double bytes) const {
  const auto place = [&](double power) {
    const double start = stretched(scale_of(below.shape()), power);
    return (stretched(scale_of(shape), power) - start) /
           (stretched(scale_of(above.shape()), power) - start);
  };
  const double latency = std::lerp(below.latency_us(), above.latency_us(), place(growth_.power));
  const double from_below = carry(below, shape, bytes, latency);
  const double from_above = carry(above, shape, bytes, latency);
  Guess guess = (place(0) < 0.5 ? below : above).guess(bytes);
  guess.us = std::lerp(from_below, from_above, place(0));
  guess.basis = std::max({below.guess(bytes).basis, above.guess(bytes).basis, Basis::interpolated});
  const double uncertainty = 0.05 * std::sqrt(place(0) * (1 - place(0))) *
                             std::log2(scale_of(above.shape()) / scale_of(below.shape()));
  guess.widen(uncertainty, 2 * uncertainty);
  guess.allow(std::sqrt(guess.us * from_below));
  guess.allow(std::sqrt(guess.us * from_above));
  return guess;
}

// The excess is judged at each power of two. It may shrink from one to the next, but only so far
// that the time falls no more than the base's does. Only a leap up from the largest run has any.
double Scaling::with_excess(const Curve& base, const Shape& shape, double bytes) const {
  const double latency = latency_us(growth_, base, scale_of(shape));
  const double leap = std::log(scale_of(shape) / scale_of(base.shape()));
  const double plain_us = carry(base, shape, bytes, latency);
  if (leap <= 0) return plain_us;
  struct Point {
    double plain_us = 0;
    double us = 0;
  };
  Point below;
  std::size_t doubling = 0;
  for (double size = first_power_of_two(base);; size *= 2) {
    const double excess = excess_by_doubling_[std::min(doubling++, excess_by_doubling_.size() - 1)];
    Point above{carry(base, shape, size, latency)};
    above.us = above.plain_us * (1 + trend_kept * leap * excess);
    if (below.us == 0) below = above;
    above.us = std::max(above.us, below.us * std::min(above.plain_us / below.plain_us, 1.0));
    if (size >= bytes) {
      const double rise = above.plain_us - below.plain_us;
      const double place = rise == 0 ? 0 : std::clamp((plain_us - below.plain_us) / rise, 0.0, 1.0);
      return plain_us * std::lerp(below.us, above.us, place) /
             std::lerp(below.plain_us, above.plain_us, place);
    }
    below = above;
  }
}

Guess Scaling::beyond(const Curve& base, const Shape& shape, double bytes) const {
  const double scale = scale_of(shape);
  const double doublings = std::abs(std::log2(scale / scale_of(base.shape())));
  const auto by = [&](const Growth& growth) {
    return carry(base, shape, bytes, latency_us(growth, base, scale));
  };
  Guess guess = base.guess(bytes);
  guess.us = by(growth_);
  guess.basis = Basis::extrapolated;
  for (const Growth& rival : rivals_) guess.allow(by(rival));
  guess.us = with_excess(base, shape, bytes);

  double scatter = unknown_scatter;
  double trend = 0;
  if (const std::vector<double> excess = excess_growth(bytes); !excess.empty()) {
    trend = median(excess);
    scatter = 0;
    for (const double exponent : excess) scatter += std::abs(exponent - trend);
    scatter /= static_cast<double>(excess.size());
  }
  // What was erratic so far will be so again: across sizes, in the trend, and in the latency.
  const double latency_share = std::min(latency_us(growth_, base, scale) / guess.us, 1.0);
  const double erratic = std::hypot(std::hypot(scatter, 4 * raggedness_), 0.4 * trend,
                                    latency_surprise_ * latency_share);
  const double uncertainty =
      std::hypot(0.1 * std::pow(doublings, 0.75), erratic * std::sqrt(doublings));
  // Surprises at scale are mostly bad ones.
  guess.widen(scale > scale_of(base.shape()) ? 0.8 * uncertainty : uncertainty, uncertainty);
  return guess;
}

Guess Scaling::guess(const Shape& shape, double bytes) const {
  const auto above = std::ranges::lower_bound(
      curves_, scale_of(shape), {}, [&](const Curve& curve) { return scale_of(curve.shape()); });
  if (above == curves_.end()) return beyond(curves_.back(), shape, bytes);
  if (above->shape() == shape) return above->guess(bytes);
  if (above == curves_.begin()) return beyond(*above, shape, bytes);
  return between(above[-1], *above, shape, bytes);
}

std::optional<Backtest> Scaling::backtest() const {
  if (curves_.size() < 2) return std::nullopt;
  const Scaling smaller(op_, {curves_.begin(), curves_.end() - 1}, one_node_us_);
  const Curve& last = curves_.back();
  std::vector<double> errors;
  for (const double size : last.sizes()) {
    errors.push_back(std::abs(
        smaller.reaching(size).value_or(smaller).guess(last.shape(), size).us / last.at(size) - 1));
  }
  std::ranges::sort(errors);
  return Backtest{op_, last.shape(), errors.size(), quantile(errors, 0.5), quantile(errors, 0.9)};
}

}  // namespace commgauge
