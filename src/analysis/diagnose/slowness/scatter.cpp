#include "analysis/diagnose/slowness/scatter.hpp"

#include <algorithm>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

constexpr std::size_t spacings_to_go_by = 12;
constexpr double none_does = std::numeric_limits<double>::infinity();

bool is_inside_a_leaf(const SlownessSearch& rail, const Edge& edge) {
  const Switches& switches = rail.switches;
  return switches.count() > 1 && switches.joins(edge) && !switches.guessed[edge.src] &&
         !switches.guessed[edge.dst];
}

// In a tail as heavy as a power law, the ratios between neighbours in rank are exponential once
// their logarithms are multiplied by the rank. Returns the ratio by which the `count` worst must
// exceed the next, to be no part of the tail that follows.
double ratio_to_stand_apart(const std::vector<double>& worst_first, std::size_t count) {
  const std::size_t end = std::min(count + spacings_to_go_by, worst_first.size() - 1);
  if (end <= count) return 1;
  double sum = 0;
  for (std::size_t i = count; i < end; ++i)
    sum += static_cast<double>(i + 1) * std::log(worst_first[i] / worst_first[i + 1]);
  const double needed =
      std::pow(thresholds.scatter.chance, -1 / static_cast<double>(end - count)) - 1;
  const double ratio = std::exp(sum * needed / static_cast<double>(count));
  // Deep in a long tail there are many gaps to choose from, and all are narrow.
  return static_cast<double>(count) > thresholds.scatter.few ? std::max(ratio, 1.5) : ratio;
}

}  // namespace

Scatter::Scatter(const std::vector<SlownessSearch>& rails) : metric_(rails.at(0).graph.metric) {
  for (const SlownessSearch& rail : rails) add(rail);
  const auto across = std::partition(samples_.begin(), samples_.end(),
                                     [](const Sample& sample) { return sample.is_inside; });
  const auto count_slow = [](auto begin, auto end) {
    return static_cast<std::size_t>(std::ranges::count(begin, end, true, &Sample::is_slow));
  };
  const std::size_t slow_across = count_slow(across, samples_.end());
  const std::size_t slow = slow_across + count_slow(samples_.begin(), across);
  const double share_across = static_cast<double>(samples_.end() - across) /
                              static_cast<double>(std::max<std::size_t>(samples_.size(), 1));
  spares_leaves_ =
      slow > 0 && chance_of_at_least(slow_across, slow, share_across) < thresholds.scatter.chance;
  cutoff_ = cutoff_of({spares_leaves_ ? across : samples_.begin(), samples_.end()});
  cutoff_both_ways_ = cutoff_both_ways();
  cutoff_inside_ = spares_leaves_ ? cutoff_of({samples_.begin(), across}) : cutoff_;
}

void Scatter::add(const SlownessSearch& rail) {
  const Graph& graph = rail.graph;
  const bool may_be_a_pod = rail.switches.count() > 1 && !rail.switches.given;
  const auto first_shortfall = [&](EdgeIndex i) {
    return i == no_edge || graph.edges[i].blamed ? -none_does
                                                 : graph.edges[i].expected - graph.edges[i].first;
  };
  for (EdgeIndex i = 0; i < graph.edges.size(); ++i) {
    const Edge& edge = graph.edges[i];
    const double shortfall = first_shortfall(i);
    if (edge.blamed ||
        std::pair{shortfall, i} < std::pair{first_shortfall(edge.reverse), edge.reverse})
      continue;
    const Reading& reading = graph.reading(edge);
    const bool is_alone = reading.alone && !reading.crowded;
    const double noise = std::max(rail.baseline.noise(edge.top), graph.scatter);
    samples_.push_back({shortfall, shortfall > rail.pair_limit(edge.top),
                        shortfall > std::max(thresholds.scatter.tail_deviations * noise,
                                             thresholds.scatter.least_tail.log()),
                        is_inside_a_leaf(rail, edge), reading.crowded, is_alone,
                        !is_alone && (!edge.top || (reading.crowded && may_be_a_pod)),
                        graph.mirrored ? 0 : first_shortfall(edge.reverse)});
  }
}

double Scatter::cutoff_of(Samples samples) {
  const std::size_t pairs = samples.size();
  const auto slow = static_cast<std::size_t>(std::ranges::count(samples, true, &Sample::is_slow));
  const auto in_tail = static_cast<std::size_t>(std::ranges::count_if(
      samples, [](const Sample& sample) { return sample.is_in_tail && !sample.is_slow; }));
  // Plain noise puts one pair in 5,000 there, and twice that with the error in its
  // measure.
  const bool has_tail = in_tail >= 3 && chance_of_at_least(in_tail, pairs, 4e-4) < 0.01;
  const auto few = static_cast<std::size_t>(std::clamp(
      std::sqrt(static_cast<double>(pairs)) / 8, thresholds.scatter.few, thresholds.scatter.most));
  const bool ran_alone = std::ranges::all_of(
      samples, [](const Sample& sample) { return sample.is_alone || !sample.is_slow; });
  const auto looks_collided = [&](const Sample& sample) {
    return sample.is_slow && sample.may_share && metric_ == Metric::bandwidth &&
           sample.shortfall > thresholds.scatter.lightest_collision.log() &&
           sample.shortfall < thresholds.scatter.two_flows.log();
  };
  const bool are_collisions = std::ranges::count_if(samples, looks_collided) >= 3;
  if (!has_tail && ((slow <= few && !are_collisions) || ran_alone)) return 0;

  const auto end =
      samples.begin() + static_cast<std::ptrdiff_t>(std::min(slow + spacings_to_go_by + 2, pairs));
  std::ranges::partial_sort(samples, end, std::greater(), &Sample::shortfall);
  std::vector<double> worst;
  for (auto sample = samples.begin(); sample != end; ++sample)
    worst.push_back(std::max(sample->shortfall, thresholds.scatter.least_tail.log() / 2));
  double cutoff = none_does;
  std::size_t apart = 0;
  for (std::size_t count = 1; count <= slow && count < worst.size(); ++count) {
    const Sample& last = samples[count - 1];
    const bool is_too_deep =
        !last.is_crowded && last.shortfall > thresholds.scatter.two_flows.log();
    if (((count <= few && !(are_collisions && looks_collided(last))) || ran_alone || is_too_deep) &&
        worst[count - 1] > worst[count] * ratio_to_stand_apart(worst, count)) {
      cutoff = last.shortfall;
      apart = count;
    }
  }
  if (apart < worst.size()) {
    worst.insert(worst.begin(), worst[0]);
    floor_ = std::max(floor_, worst[apart + 1] * ratio_to_stand_apart(worst, apart + 1));
  }
  return cutoff;
}

double Scatter::cutoff_both_ways() const {
  std::vector<double> slow;
  std::vector<double> both_ways;
  for (const Sample& sample : samples_) {
    if (!sample.is_slow) continue;
    slow.push_back(sample.shortfall);
    if (sample.back > sample.shortfall / 2) both_ways.push_back(sample.back);
  }
  double cutoff = none_does;
  if (metric_ == Metric::latency || 4 * both_ways.size() > slow.size()) return cutoff;
  std::ranges::sort(slow);
  for (const double back : both_ways) {
    // Of the directions, the share `as_deep / (2 * pairs)` is that deep.
    const auto as_deep = static_cast<double>(slow.end() - std::ranges::lower_bound(slow, back));
    const bool is_beyond_all =
        back > thresholds.scatter.two_flows.log() && back > 2 * slow[slow.size() * 3 / 4];
    if (is_beyond_all && as_deep * as_deep / static_cast<double>(4 * samples_.size()) <
                             20 * thresholds.scatter.chance)
      cutoff = std::min(cutoff, back);
  }
  return cutoff;
}

bool Scatter::stands_apart(const SlownessSearch& rail, const Edge& edge) const {
  const auto is_deep = [&](const Edge& one) {
    return one.expected - one.first >= cutoff_both_ways_;
  };
  if (edge.reverse != no_edge && is_deep(edge) && is_deep(rail.graph.edges[edge.reverse]))
    return true;
  return edge.expected - edge.first >= (is_inside_a_leaf(rail, edge) ? cutoff_inside_ : cutoff_);
}

std::optional<property::SlowPairsAllOver> Scatter::summary() const {
  std::vector<double> shares;
  std::size_t pairs = 0;
  bool ran_alone = true;
  for (const Sample& sample : samples_) {
    if (spares_leaves_ && sample.is_inside) continue;
    ++pairs;
    if (!sample.is_slow || (cutoff_ > 0 && sample.shortfall >= cutoff_) ||
        sample.back >= cutoff_both_ways_)
      continue;
    shares.push_back(std::exp(-sample.shortfall));
    ran_alone = ran_alone && sample.is_alone;
  }
  if (shares.empty()) return std::nullopt;
  const double part = static_cast<double>(shares.size()) / static_cast<double>(pairs);
  const double usual = median(shares);
  using Likely = property::SlowPairsAllOver::Cause;
  return property::SlowPairsAllOver{
      .metric = metric_,
      .part = part,
      .is_between_leaves = spares_leaves_,
      .usual_share = usual,
      .worst_share = std::ranges::min(shares),
      .likely_cause = usual < thresholds.scatter.deepest_collision.share() ? Likely::flow_control
                      : ran_alone                                          ? Likely::heavy_tail
                      : spares_leaves_ ? Likely::uplink_collisions
                                       : Likely::collisions_or_tail,
      .links_for_even_chance = std::ceil(std::log(0.5) / std::log1p(-std::min(part, 0.5)))};
}

}  // namespace commgauge
