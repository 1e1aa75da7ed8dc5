#include "analysis/cost/link_model.hpp"

#include <fmt/format.h>

#include "analysis/matrix/traffic.hpp"
#include "commgauge/error.hpp"

namespace commgauge {
namespace {

constexpr double usual_latency_us = 5;
constexpr double usual_intra_latency_us = 1;

// Libraries reach from about 60% of a link's rate up to all of it, and need more time for a round
// than one message does.
constexpr double slowest_transfer = 1.6;
constexpr double fastest_transfer = 0.95;
constexpr double latency_uncertainty = 2.5;

}  // namespace

Estimate price_by_links(const LinkRates& rates, Operation op, Shape shape, double bytes,
                        double network_scale) {
  Estimate estimate{.source = price_source::Links{}};
  const bool crosses = shape.nodes > 1;
  const int local = shape.ranks_per_node();
  if (crosses ? !rates.inter_GBps : !rates.intra_GBps) {
    throw InputError(
        fmt::format("cannot predict {} with {}, because nothing was measured {}. Give such "
                    "measurements with --from, or the link rate with {} RATE",
                    name_of(op), describe(shape), crosses ? "between nodes" : "inside one node",
                    crosses ? "--inter" : "--intra"));
  }
  double transfer_us = 0;
  if (crosses) {
    const int senders = op == Operation::sendrecv ? shape.sharing : local * shape.sharing;
    const int nics = std::min(rates.nics.value_or(1), senders);
    transfer_us =
        bytes * traffic(op, shape) / (nics * rates.inter_GBps.value() * network_scale) / 1e3;
    if (!rates.nics && senders > 1) estimate.warnings.emplace_back(cost_warning::OneNicAssumed{});
    if (!rates.latency_us)
      estimate.warnings.emplace_back(cost_warning::LatencyAssumed{usual_latency_us});
  }
  if (local > 1 && rates.intra_GBps) {
    // The two levels work at the same time. Of an all-to-all, only a part stays inside the node.
    const double share = is_all_to_all(op) ? (local - 1.0) / shape.ranks : bus_factor(op, local);
    transfer_us = std::max(transfer_us, bytes * share / *rates.intra_GBps / 1e3);
  } else if (local > 1) {
    estimate.warnings.emplace_back(cost_warning::IntraRateUnknown{});
  }
  const double far_rounds = is_all_to_all(op) ? shape.ranks - local : rounds(op, shape.nodes);
  const double far_us = rates.latency_us.value_or(usual_latency_us);
  const double near_us = rates.intra_latency_us.value_or(std::min(usual_intra_latency_us, far_us));
  const double latency_us = far_rounds * far_us + (rounds(op, shape.ranks) - far_rounds) * near_us;
  estimate.time_us = transfer_us + latency_us;
  estimate.low_us = transfer_us * fastest_transfer + latency_us / latency_uncertainty;
  estimate.high_us = transfer_us * slowest_transfer + latency_us * latency_uncertainty;
  return estimate;
}

}  // namespace commgauge
