#include "words/diagnosis/host_phrases.hpp"

#include <fmt/format.h>

#include "words/diagnosis/host_words.hpp"

namespace commgauge {

std::string unset_or(const EnvSettings& settings, const std::string& otherwise) {
  Names items;
  for (const auto& [name, value] : settings) items.push_back(fmt::format("{}={}", name, value));
  return items.empty() ? otherwise : fmt::format("Unset or correct {}.", list_some(items));
}

std::string way_back_to_rdma(const EnvSettings& settings) {
  return unset_or(settings,
                  "Give the job libibverbs and /dev/infiniband, and look for NCCL_IB_DISABLE in "
                  "/etc/nccl.conf. With EFA, see what fi_info -p efa finds.");
}

std::string over_interfaces(const Names& interfaces) {
  return interfaces.empty() ? "" : " over " + list_some(interfaces);
}

std::string describe_sharing(const NicSharing& sharing) {
  return fmt::format("local ranks {} share {}", format_ranges(sharing.local_ranks), sharing.nic);
}

std::string describe_gpu_search(const GpuSearch& search, const std::string& found) {
  return fmt::format("its {} found {}{}{}", count_of(search.ranks, "rank"), found,
                     search.recorded_problem.empty() ? "" : ": ", search.recorded_problem);
}

std::string describe_rate_source(const PortRateSource& source) {
  switch (source.kind) {
    case PortRateSource::Kind::ports_in_use:
      return "the rate of the ports in use, such as " + source.port;
    case PortRateSource::Kind::rdma_ports:
      return "the rate of the hosts' RDMA ports, such as " + source.port;
    case PortRateSource::Kind::pcie_link:
      break;
  }
  return fmt::format("the most that the PCIe link of {} can carry", source.port);
}

std::string describe(const PortRateReached& reached, RateUnit unit) {
  return fmt::format("Links reach {:.0f}% of {}, {}", 100 * reached.share,
                     format_rate(reached.line_GBps, unit), describe_rate_source(reached.source));
}

std::string with_small_article(std::string summary) {
  if (!summary.starts_with("A ") && !summary.starts_with("Several ") && !summary.starts_with("No "))
    return summary;
  return summary.replace(0, 1, lower_case(summary.substr(0, 1)));
}

}  // namespace commgauge
