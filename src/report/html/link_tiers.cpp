#include "report/html/link_tiers.hpp"

#include "results/statistics.hpp"

namespace commgauge::html {

LinkTiers::LinkTiers(const LinkMatrix& matrix, const Diagnosis& diagnosis) : matrix_(matrix) {
  const PairTest test = matrix.pair_test();
  for (const Tier& tier : diagnosis.tiers) {
    if (tier.kind == TierKind::inside_host_far && tier.test == test &&
        (tier.layer == Layer::host_memory) == matrix.is_host_path())
      far_GBps_ = 1.3 * tier.GBps.value_or(0);
  }
  std::map<std::string_view, const Leaf*> leaf_of;
  for (const Leaf& leaf : diagnosis.leaves) {
    for (const std::string& endpoint : leaf.endpoints) {
      leaf_of[endpoint] = &leaf;
      leaf_of.try_emplace(Endpoint(endpoint).host().view(), &leaf);
    }
  }
  for (std::size_t i = 0; i < matrix.endpoints.size(); ++i) {
    const auto own = leaf_of.find(matrix.endpoints[i].view());
    leaves_.push_back(own != leaf_of.end() ? own->second : leaf_of[matrix.hosts[i].view()]);
    rails_.emplace_back(matrix.rail_of(i));
  }
}

std::size_t LinkTiers::of(const Link& link) const {
  const Leaf* const src = leaves_[link.src];
  const Leaf* const dst = leaves_[link.dst];
  return static_cast<std::size_t>(
      matrix_.is_local(link)
          ? (link.value(Metric::bandwidth).value_or(far_GBps_) < far_GBps_ ? LinkTier::local_far
                                                                           : LinkTier::local)
      : rails_[link.src] != rails_[link.dst]           ? LinkTier::across_rails
      : src == nullptr || dst == nullptr || src == dst ? LinkTier::near
      : src->pod == dst->pod                           ? LinkTier::across_switches
                                                       : LinkTier::across_pods);
}

TierSpans LinkTiers::spans(Metric metric) const {
  std::array<std::vector<double>, std::tuple_size_v<TierSpans>> values;
  for (const Link& link : matrix_.links) {
    if (const auto value = link.value(metric)) values.at(of(link)).push_back(*value);
  }
  TierSpans spans;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (values.at(i).empty()) continue;
    const auto [least, most] = std::ranges::minmax(values.at(i));
    // In a small cluster, one bad host has half of the pairs.
    spans.at(i) = {least, order_statistic(values.at(i), metric == Metric::latency ? 0.4 : 0.6),
                   most};
  }
  return spans;
}

}  // namespace commgauge::html
