#include "analysis/plan/prices.hpp"

#include <algorithm>
#include "analysis/cost/link_model.hpp"
#include "commgauge/error.hpp"
#include "results/text.hpp"

namespace commgauge {

const Estimate& Prices::of(const GpuType& gpu, int per_node, Operation op, const Shape& shape,
                           double bytes, double network_scale) {
  const auto size = static_cast<Bytes>(std::clamp(bytes, 1.0, 1e18));
  const auto [entry, is_new] =
      known_.try_emplace({size, op, shape.nodes, shape.ranks, shape.sharing, per_node,
                          network_scale, gpu.intra_GBps, gpu.nic_GBps});
  if (!is_new) return entry->second;
  try {
    entry->second = model_.price(op, shape, size, network_scale);
    const bool lacks_nics = rates_.inter_GBps && !model_.rates().nics && shape.nodes > 1;
    if (!lacks_nics || entry->second.derived_from != from_link_rates) return entry->second;
  } catch (const InputError&) {
    entry->second = {};
  }
  return entry->second = by_usual_links(gpu, per_node, op, shape, size, network_scale);
}

Estimate Prices::by_usual_links(const GpuType& gpu, int per_node, Operation op, const Shape& shape,
                                Bytes bytes, double network_scale) const {
  LinkRates rates = rates_;
  rates.intra_GBps = rates.intra_GBps.value_or(gpu.intra_GBps);
  rates.inter_GBps = rates.inter_GBps.value_or(gpu.nic_GBps);
  rates.nics = rates.nics.value_or(per_node);
  Estimate estimate =
      price_by_links(rates, op, partners_in(op, shape), static_cast<double>(bytes), network_scale);
  const std::string nics = count_of(static_cast<std::size_t>(rates.nics.value_or(1)), "NIC");
  if (shape.nodes > 1 && rates_.inter_GBps) {
    estimate.caveats = {fmt::format(
        "each node is taken to have {}, one for each GPU; --nics gives their number", nics)};
    return estimate;
  }
  estimate.derived_from = "the usual links";
  estimate.caveats = {
      shape.nodes == 1
          ? fmt::format(
                "nothing gives the bandwidth inside a node, so the GPU's usual {:g} GB/s are "
                "taken; give --from collectives of 1 MiB and more, or --intra",
                gpu.intra_GBps)
          : fmt::format("nothing gives the network's bandwidth, so the GPU's usual {} of {:g} GB/s "
                        "are taken; "
                        "give --from collectives of 1 MiB and more, or --inter",
                        nics, gpu.nic_GBps)};
  return estimate;
}

}  // namespace commgauge
