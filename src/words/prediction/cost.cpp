// The wording of shapes, and of where a price comes from and what limits it.
#include <fmt/format.h>

#include "commgauge/prediction.hpp"
#include "results/text.hpp"
#include "words/prediction/warnings.hpp"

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
  static std::string nics(int count) { return count_of(static_cast<std::size_t>(count), "NIC"); }

  static constexpr std::string_view too_far =
      "The switches and algorithms may differ at that scale, so the real time may lie outside the "
      "likely range.";

  std::string operator()(const cost_warning::OtherPathsIgnored& fact) const {
    return fmt::format(
        "Only the {} measurements in {} memory were used; --backend and --memory pick others.",
        title_of(fact.backend), name_of(fact.memory));
  }
  std::string operator()(const cost_warning::NodesUnknown& fact) const {
    return fmt::format(
        "The number of nodes is unknown for {}. Assuming {} on each node; give --from-nodes if "
        "that is wrong.",
        count_of(fact.measurements, "measurement"),
        count_of(static_cast<std::size_t>(fact.assumed_ranks_per_node), "rank"));
  }
  std::string operator()(const cost_warning::MeasurementsFailed& fact) const {
    return fmt::format(
        "{} failed or delivered wrong data. Run commgauge diagnose on the same files to see why.",
        count_of(fact.measurements, "measurement"));
  }
  std::string operator()(const cost_warning::FarAboveLargestRun& fact) const {
    return fmt::format(
        "This job is {:.3g} times as large as the largest measured run of {} ({}). {}", fact.factor,
        name_of(fact.op), describe(fact.largest), too_far);
  }
  std::string operator()(const cost_warning::FarBelowSmallestRun& fact) const {
    return fmt::format(
        "The smallest measured run of {} ({}) is {:.3g} times as large as this job. {}",
        name_of(fact.op), describe(fact.smallest), fact.factor, too_far);
  }
  std::string operator()(const cost_warning::FarAboveLargestSize& fact) const {
    return describe_oversized({fact.op});
  }
  std::string operator()(const cost_warning::LatencyNotMeasured& fact) const {
    return fmt::format("No small messages were measured for {}, so its latency is a guess.",
                       name_of(fact.op));
  }
  std::string operator()(const cost_warning::PeakNotMeasured& /*fact*/) const {
    return "The measured messages are too small to show the peak bandwidth.";
  }
  std::string operator()(const cost_warning::OtherRanksPerNode& /*fact*/) const {
    return "The measurements had a different number of ranks on each node, so the answer depends "
           "on the number of NICs. Assuming one NIC on each node; give --nics if there are more.";
  }
  std::string operator()(const cost_warning::OneNicAssumed& /*fact*/) const {
    return "Assuming one NIC on each node. Give --nics if there are more.";
  }
  std::string operator()(const cost_warning::NicPerGpuAssumed& fact) const {
    return fmt::format("Assuming {} on each node, one for each GPU. Give --nics if that is wrong.",
                       nics(fact.nics));
  }
  std::string operator()(const cost_warning::LatencyAssumed& fact) const {
    return fmt::format("Assuming a latency of {} us between nodes. Give --latency if you know it.",
                       fact.latency_us);
  }
  std::string operator()(const cost_warning::IntraRateUnknown& /*fact*/) const {
    return "Assuming that the links inside a node are fast enough to keep its NICs busy. Give "
           "--intra if you know their rate.";
  }
  std::string operator()(const cost_warning::IntraRateAssumed& fact) const {
    return describe_usual_links(fact, {});
  }
  std::string operator()(const cost_warning::InterRateAssumed& fact) const {
    return describe_usual_links({}, fact);
  }
  std::string operator()(const cost_warning::TableHasNoLatency& /*fact*/) const {
    return "The --busbw table has no latencies, so the times of small collectives are too low. "
           "Give --latency to add one.";
  }
  std::string operator()(const cost_warning::BeyondNvlinkDomain& fact) const {
    return fmt::format(
        "The collectives were measured only over NVLink, which joined {} hosts. More hosts than "
        "that must also use the network, so this prediction is limited by the {} of {:.3g} GB/s on "
        "each node. If your NVLink domain is larger, or NCCL pools its NICs, the job will be "
        "faster. To find out, run check across two racks.",
        fact.domain_hosts, nics(fact.nics), fact.nic_GBps);
  }
};

}  // namespace

std::string describe(const Shape& shape) {
  std::string text =
      fmt::format("{} on {}", count_of(static_cast<std::size_t>(shape.ranks), "rank"),
                  count_of(static_cast<std::size_t>(shape.nodes), "node"));
  if (shape.sharing > 1)
    text += fmt::format(", with {} such groups sharing the NICs", shape.sharing);
  return text;
}

std::string describe_oversized(const std::vector<Operation>& ops) {
  std::vector<std::string> names;
  names.reserve(ops.size());
  for (const Operation op : ops) names.emplace_back(name_of(op));
  return fmt::format(
      "The messages of {} are over {} times as large as any that were measured. For a safer "
      "prediction, measure larger sizes with bench.",
      list_in_prose(names), farthest_trusted_factor);
}

std::string describe_usual_links(std::optional<cost_warning::IntraRateAssumed> inside,
                                 std::optional<cost_warning::InterRateAssumed> between) {
  std::vector<std::string> rates;
  if (between)
    rates.push_back(fmt::format("{} of {:g} GB/s on each node",
                                CostWarningWords::nics(between->nics), between->nic_GBps));
  if (inside) rates.push_back(fmt::format("{:g} GB/s between the GPUs of a node", inside->GBps));
  const auto pick = [&](const char* both, const char* network, const char* node) {
    return inside && between ? both : between ? network : node;
  };
  return fmt::format(
      "No measurements of {} were given. Assuming {}, as is usual for this GPU. Give --from with "
      "collectives of 1 MiB or more, or {}.",
      pick("bandwidth", "the network's bandwidth", "the bandwidth inside a node"),
      list_in_prose(rates), pick("--inter and --intra", "--inter", "--intra"));
}

std::string list_in_prose(std::vector<std::string> items) {
  if (items.size() < 2) return list_some(items);
  const std::string last = items.back();
  items.pop_back();
  return fmt::format("{} and {}", list_some(items, items.size()), last);
}

std::string describe(const PriceSource& source) { return std::visit(PriceSourceWords{}, source); }

std::string describe(const CostWarning& warning) { return std::visit(CostWarningWords{}, warning); }

}  // namespace commgauge
