#include "analysis/step/fault_price.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/cost/link_model.hpp"

namespace commgauge {
namespace {

// The share of a pair's rate that a collective usually has on healthy links. Behind a slow link it
// has all of it, so measurements with the fault cannot show this.
double usual_efficiency(BackendKind backend) { return backend == BackendKind::nccl ? 0.9 : 0.65; }

}  // namespace

FaultTimes likely_times(const NetworkFault& fault, FaultTimes bounds, Operation op, Shape shape,
                        double bytes, double network_scale) {
  if (!fault.links.inter_GBps || shape.nodes == 1) return bounds;
  const auto [least_us, most_us] = std::minmax(bounds.healthy_us, bounds.faulty_us);
  const LinkRates wires{{}, fault.links.inter_GBps, fault.links.nics, 0, 0};
  const double wire_us =
      std::min(price_by_links(wires, op, shape, bytes, network_scale).time_us,
               fault.is_measured ? bounds.faulty_us * fault.share : bounds.healthy_us);
  // The slower the wire, the more of the library's own time passes beside it.
  const double shown = std::sqrt(fault.share);
  if (!fault.is_measured) {
    return {bounds.healthy_us,
            std::clamp(wire_us / fault.share + (bounds.healthy_us - wire_us) * shown, least_us,
                       most_us)};
  }
  const double healthy_us = std::max(wire_us / usual_efficiency(fault.backend),
                                     wire_us + (bounds.faulty_us - wire_us / fault.share) / shown);
  return {std::clamp(healthy_us, least_us, most_us), bounds.faulty_us};
}

}  // namespace commgauge
