// Prices from a table of bus bandwidths, and such a table from prices.
#include "analysis/step/bus_table.hpp"

#include <fmt/format.h>

#include "analysis/cost/distinct.hpp"
#include "analysis/matrix/traffic.hpp"
#include "commgauge/error.hpp"
#include "commgauge/training.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr double GB_per_GiB = 0x1p30 / 1e9;

}  // namespace

double bus_rate(const BusTable& table, Parallelism section, Operation op) {
  const auto found = table.rates.find({section, op});
  if (found != table.rates.end()) return found->second;
  throw InputError(fmt::format(
      "{} has no bandwidth for {}.{}, which the workload needs. Add that entry to the file",
      table.name, upper_case(name_of(section)), bus_table_key(op)));
}

Pricer pricer_of(CostModel model) {
  return [model = std::move(model)](Parallelism /*group*/, Operation op, Shape shape, Bytes bytes,
                                    double network_scale) {
    return model.price(op, shape, bytes, network_scale);
  };
}

Pricer pricer_of(BusTable table, std::optional<double> latency_us) {
  return [table = std::move(table), latency_us](Parallelism group, Operation op, Shape shape,
                                                Bytes bytes, double network_scale) {
    const Operation listed = has(op, trait::rooted) ? Operation::allgather : op;
    const double GBps =
        bus_rate(table, group == Parallelism::dp_ep ? Parallelism::ep : group, listed) *
        (table.is_binary ? GB_per_GiB : 1) * (shape.nodes > 1 ? network_scale : 1);
    const double us = static_cast<double>(bytes) * bus_factor(op, shape.ranks) / GBps / 1e3 +
                      rounds(op, shape.nodes) * latency_us.value_or(0);
    Estimate estimate{us, us, us, Basis::extrapolated, price_source::Table{table.name}};
    if (!latency_us) estimate.warnings.emplace_back(cost_warning::TableHasNoLatency{});
    return estimate;
  };
}

PricedBusTable bus_table_of(const CostModel& model, int tp) {
  const std::vector<Shape> shapes = model.shapes();
  if (shapes.empty())
    throw InputError(
        "a busbw.yaml is made from measurements of collectives, and the inputs have none. Measure "
        "them with check or bench");
  const Shape largest = shapes.back();
  const int per_node = largest.ranks_per_node();
  if (per_node % tp != 0) {
    throw InputError(
        fmt::format("--tp {} does not divide the {} that each node had in the measurements", tp,
                    count_of(static_cast<std::size_t>(per_node), "rank")));
  }
  BusTable table{.is_binary = true};
  std::vector<BusTableWarning> warnings(model.warnings().begin(), model.warnings().end());
  const auto add = [&](Parallelism section, Operation op, Shape shape) {
    try {
      // A size of training, at which latency is no longer much of the time.
      const Estimate estimate = model.price(op, shape, gibibyte);
      table.rates[{section, op}] = bus_factor(op, shape.ranks) / (estimate.time_us / 1e6);
      for (const CostWarning& warning : estimate.warnings) add_distinct(warnings, warning);
      if (estimate.is_derived())
        warnings.emplace_back(bus_table_warning::DerivedEntry{section, op, estimate.source});
    } catch (const InputError&) {
      warnings.emplace_back(bus_table_warning::MissingEntry{section, op, shape.nodes > 1});
    }
  };
  const int nodes = std::max(largest.nodes, 2);
  const Shape inside{1, std::max(tp > 1 ? tp : per_node, 2)};
  const Shape across{nodes, nodes * per_node / tp, tp};
  for (const Operation op : bus_table_collectives) {
    add(Parallelism::tp, op, inside);
    add(Parallelism::dp, op, across);
    add(Parallelism::ep, op, across);
  }
  add(Parallelism::pp, Operation::sendrecv, {2, 2, per_node});
  if (tp == 1 && per_node > 1 && largest.nodes > 1)
    warnings.emplace_back(bus_table_warning::WholeNodesAssumed{});
  return {std::move(table), std::move(warnings)};
}

}  // namespace commgauge
