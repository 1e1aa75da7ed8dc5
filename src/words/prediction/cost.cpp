// The wording of shapes, and of where a price comes from and what limits it.
#include <fmt/format.h>

#include "commgauge/prediction.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

struct PriceSourceWords {
  std::string operator()(const price_source::Own& /*fact*/) const { return ""; }
  std::string operator()(const price_source::Relative& fact) const {
    return std::string(name_of(fact.op));
  }
  std::string operator()(const price_source::Links& /*fact*/) const { return "link rates"; }
  std::string operator()(const price_source::UsualLinks& /*fact*/) const {
    return "the usual links";
  }
  std::string operator()(const price_source::Table& fact) const { return fact.name; }
};

struct CostWarningWords {
  std::string operator()(const cost_warning::OtherPathsIgnored& fact) const {
    return fmt::format(
        "only the measurements with {}, {} memory are used; --backend and --memory choose others",
        name_of(fact.backend), name_of(fact.memory));
  }
  std::string operator()(const cost_warning::NodesUnknown& fact) const {
    return fmt::format(
        "the nodes of {} are unknown, and are taken to have had {} each; --from-nodes gives them",
        count_of(fact.measurements, "measurement"),
        count_of(static_cast<std::size_t>(fact.assumed_ranks_per_node), "rank"));
  }
  std::string operator()(const cost_warning::MeasurementsFailed& fact) const {
    return fmt::format("{} failed or gave wrong data; see commgauge diagnose",
                       count_of(fact.measurements, "measurement"));
  }
  std::string operator()(const cost_warning::FarAboveLargestRun& fact) const {
    return fmt::format(
        "this is {:.3g} times the largest run of {} ({}); beyond {} times, the switches and "
        "algorithms may be others, and even the range may not hold",
        fact.factor, name_of(fact.op), describe(fact.largest), farthest_trusted_factor);
  }
  std::string operator()(const cost_warning::FarBelowSmallestRun& fact) const {
    return fmt::format(
        "the smallest run of {} ({}) is {:.3g} times this; below 1/{} of it, the switches and "
        "algorithms may be others, and even the range may not hold",
        name_of(fact.op), describe(fact.smallest), fact.factor, farthest_trusted_factor);
  }
  std::string operator()(const cost_warning::FarAboveLargestSize& fact) const {
    return fmt::format(
        "{} is priced at over {} times the largest size that was measured; bench can go further",
        name_of(fact.op), farthest_trusted_factor);
  }
  std::string operator()(const cost_warning::LatencyNotMeasured& fact) const {
    return fmt::format("no small size of {} was measured, so its latency is a guess",
                       name_of(fact.op));
  }
  std::string operator()(const cost_warning::PeakNotMeasured& /*fact*/) const {
    return "the measured sizes are too small to show a peak bandwidth";
  }
  std::string operator()(const cost_warning::OtherRanksPerNode& /*fact*/) const {
    return "the measurements had another number of ranks on each node, so its NICs matter: one is "
           "assumed, and --nics gives their number";
  }
  std::string operator()(const cost_warning::OneNicAssumed& /*fact*/) const {
    return "each node is taken to have one NIC; --nics gives their number";
  }
  std::string operator()(const cost_warning::NicPerGpuAssumed& fact) const {
    return fmt::format("each node is taken to have {}, one for each GPU; --nics gives their number",
                       count_of(static_cast<std::size_t>(fact.nics), "NIC"));
  }
  std::string operator()(const cost_warning::LatencyAssumed& fact) const {
    return fmt::format("the latency between nodes is taken to be {} us; --latency gives it",
                       fact.latency_us);
  }
  std::string operator()(const cost_warning::IntraRateUnknown& /*fact*/) const {
    return "the links inside a node are taken to keep up with its NICs; --intra gives their rate";
  }
  std::string operator()(const cost_warning::IntraRateAssumed& fact) const {
    return fmt::format(
        "nothing gives the bandwidth inside a node, so the GPU's usual {:g} GB/s are taken; give "
        "--from collectives of 1 MiB and more, or --intra",
        fact.GBps);
  }
  std::string operator()(const cost_warning::InterRateAssumed& fact) const {
    return fmt::format(
        "nothing gives the network's bandwidth, so the GPU's usual {} of {:g} GB/s are taken; give "
        "--from collectives of 1 MiB and more, or --inter",
        count_of(static_cast<std::size_t>(fact.nics), "NIC"), fact.nic_GBps);
  }
  std::string operator()(const cost_warning::TableHasNoLatency& /*fact*/) const {
    return "a table of bandwidths has no latency, so small collectives are too cheap; --latency "
           "adds one";
  }
};

}  // namespace

std::string describe(const Shape& shape) {
  std::string text =
      fmt::format("{} on {}", count_of(static_cast<std::size_t>(shape.ranks), "rank"),
                  count_of(static_cast<std::size_t>(shape.nodes), "node"));
  if (shape.sharing > 1) text += fmt::format(", whose NICs {} groups share", shape.sharing);
  return text;
}

std::string describe(const PriceSource& source) { return std::visit(PriceSourceWords{}, source); }

std::string describe(const CostWarning& warning) { return std::visit(CostWarningWords{}, warning); }

}  // namespace commgauge
