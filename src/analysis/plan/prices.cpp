#include "analysis/plan/prices.hpp"

#include <algorithm>

#include "analysis/cost/link_model.hpp"
#include "commgauge/error.hpp"

namespace commgauge {

const Estimate& Prices::of(const GpuType& gpu, int per_node, Operation op, const Shape& shape,
                           double bytes, double network_scale) {
  const auto size = static_cast<Bytes>(std::clamp(bytes, 1.0, 1e18));
  const auto [entry, is_new] =
      known_.try_emplace({size, op, shape.nodes, shape.ranks, shape.sharing, per_node,
                          network_scale, gpu.intra_GBps, gpu.nic_GBps});
  if (!is_new) return entry->second;
  std::optional<Estimate> estimate = by_model(op, shape, size, network_scale);
  return entry->second = estimate ? std::move(*estimate)
                                  : by_usual_links(gpu, per_node, op, shape, size, network_scale);
}

std::optional<Estimate> Prices::by_model(Operation op, const Shape& shape, Bytes bytes,
                                         double network_scale) const try {
  Estimate estimate = model_.price(op, shape, bytes, network_scale);
  // The model would assume one NIC for the node, where a GPU server has one for each GPU.
  const bool lacks_nics = rates_.inter_GBps && !model_.rates().nics && shape.nodes > 1;
  if (lacks_nics && estimate.is_from_link_rates()) return std::nullopt;
  return estimate;
} catch (const InputError&) {
  return std::nullopt;
}

Estimate Prices::by_usual_links(const GpuType& gpu, int per_node, Operation op, const Shape& shape,
                                Bytes bytes, double network_scale) const {
  LinkRates rates = rates_;
  rates.intra_GBps = rates.intra_GBps.value_or(gpu.intra_GBps);
  rates.inter_GBps = rates.inter_GBps.value_or(gpu.nic_GBps);
  const int nics = rates.nics.value_or(per_node);
  rates.nics = nics;
  Estimate estimate =
      price_by_links(rates, op, partners_in(op, shape), static_cast<double>(bytes), network_scale);
  if (shape.nodes == 1) {
    estimate.source = price_source::UsualLinks{};
    estimate.warnings = {cost_warning::IntraRateAssumed{gpu.intra_GBps}};
  } else if (rates_.inter_GBps) {
    estimate.warnings = {cost_warning::NicPerGpuAssumed{nics}};
  } else {
    estimate.source = price_source::UsualLinks{};
    estimate.warnings = {cost_warning::InterRateAssumed{nics, gpu.nic_GBps}};
  }
  return estimate;
}

}  // namespace commgauge
