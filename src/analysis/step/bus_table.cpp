// Prices from a table of bus bandwidths, and such a table from prices.
#include "analysis/step/bus_table.hpp"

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
  throw InputError(fmt::format("{} has no bandwidth for {}.{}; add one", table.name,
                               upper_case(name_of(section)), bus_table_key(op)));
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
    Estimate estimate{us, us, us, Basis::extrapolated, table.name};
    if (!latency_us) {
      estimate.caveats.emplace_back(
          "a table of bandwidths has no latency, so small collectives are too cheap; --latency "
          "adds one");
    }
    return estimate;
  };
}

BusTable bus_table_of(const CostModel& model, int tp, std::vector<std::string>& warnings) {
  const std::vector<Shape> shapes = model.shapes();
  if (shapes.empty())
    throw InputError("a busbw.yaml needs collectives; measure with check or bench");
  const Shape largest = shapes.back();
  const int per_node = largest.ranks_per_node();
  if (per_node % tp != 0) {
    throw InputError(fmt::format("--tp {} does not divide the {} of each measured node", tp,
                                 count_of(static_cast<std::size_t>(per_node), "rank")));
  }
  BusTable table{.is_binary = true};
  const auto add = [&](Parallelism section, Operation op, Shape shape) {
    const std::string key = fmt::format("{}.{}", upper_case(name_of(section)), bus_table_key(op));
    try {
      // A size of training, at which latency is no longer much of the time.
      const Estimate estimate = model.price(op, shape, gibibyte);
      table.rates[{section, op}] = bus_factor(op, shape.ranks) / (estimate.time_us / 1e6);
      for (const std::string& caveat : estimate.caveats) add_once(warnings, caveat);
      if (!estimate.derived_from.empty()) {
        warnings.push_back(fmt::format("{} is derived from {}", key, estimate.derived_from));
      }
    } catch (const InputError&) {
      warnings.push_back(
          fmt::format("{} is null, as no bandwidth was measured {}; SimAI takes it as free", key,
                      shape.nodes > 1 ? "across nodes" : "inside one node"));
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
  if (tp == 1 && per_node > 1 && largest.nodes > 1) {
    warnings.emplace_back(
        "DP and EP are for one group that has whole nodes; with tensor parallelism several share "
        "each node's NICs, so give --tp");
  }
  return table;
}

}  // namespace commgauge
