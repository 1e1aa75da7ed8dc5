// The warnings, hints and properties that come from hosts and their ranks.
#include <fmt/format.h>

#include "words/diagnosis/host_phrases.hpp"
#include "words/diagnosis/host_words.hpp"

namespace commgauge {
namespace {

constexpr const char* nccl_uses_shm =
    "NCCL connects the GPUs through host memory (SHM), and not directly by NVLink or PCIe.";

struct DetourWording {
  std::string operator()(const detour::GlooOnTcp& fact) const {
    return fmt::format(
        "Gloo uses TCP{}, so RDMA was not tested. Run on the GPUs with NCCL, or under MPI.",
        over_interfaces(fact.interfaces));
  }
  std::string operator()(const detour::IdlePorts& fact) const {
    return fmt::format(
        "In NCCL, {}, while {} idle. That is fine if {} for storage. If not, list every rail in "
        "NCCL_IB_HCA.",
        describe_sharing(fact.busiest), fact.ports == 1 ? "another port is" : "two more ports are",
        fact.ports == 1 ? "it is" : "they are");
  }
  std::string operator()(const detour::MpiSharesNic& fact) const {
    return fmt::format("In MPI, {}. Give each rank its own with UCX_NET_DEVICES.",
                       describe_sharing(fact.busiest));
  }
  std::string operator()(const detour::MpiOnTcp& fact) const {
    return fmt::format(
        "MPI uses TCP{}, though RDMA ports are active. {}", over_interfaces(fact.interfaces),
        unset_or(fact.settings, "Use an MPI with UCX or libfabric, if jobs rely on it."));
  }
  std::string operator()(const detour::NoGpuDirect& fact) const {
    return fmt::format(
        "NCCL has no GPUDirect RDMA on {}, so data takes a detour through host memory. {}",
        list_some(fact.nics, 4),
        unset_or(fact.settings,
                 "Run modprobe nvidia_peermem. If the NIC is not on its GPU's PCIe switch, raise "
                 "NCCL_NET_GDR_LEVEL."));
  }
  std::string operator()(const detour::NoPeerToPeer& fact) const {
    return fmt::format(
        "{} {}", nccl_uses_shm,
        unset_or(fact.settings,
                 "If the GPUs have NVLink, check nvidia-smi nvlink -s and the fabric manager."));
  }
  std::string operator()(const detour::RoceUnused& fact) const {
    return fmt::format("NCCL uses sockets{}, though RoCE is active. {}",
                       over_interfaces(fact.interfaces), way_back_to_rdma(fact.settings));
  }
};

struct HintWording {
  std::string operator()(const caution::AcsOn& fact) const { return describe_caution(fact); }
  std::string operator()(const caution::NarrowLink& fact) const { return describe_caution(fact); }
  std::string operator()(const detour::NoGpuDirect& fact) const { return DetourWording()(fact); }
  std::string operator()(const hint::ThroughHostMemory& /*fact*/) const { return nccl_uses_shm; }
};

std::string title_of_set_up_item(const SetUpName& item) {
  switch (item.kind) {
    case SetUpName::Kind::gid_type:
      return "The GID type";
    case SetUpName::Kind::firmware:
      return "The firmware of " + item.name;
    case SetUpName::Kind::module:
      return "The module " + item.name;
    case SetUpName::Kind::recorded:
      break;
  }
  return item.name;
}

struct HostWarningWording {
  RateUnit unit;

  std::string operator()(const Caution& fact) const { return describe_caution(fact); }
  std::string operator()(const warning::CautionOnHosts& fact) const {
    const Names others(fact.hosts.begin() + 1, fact.hosts.end());
    return fmt::format("On {}: {}{}", fact.hosts.front(), describe_caution(fact.caution),
                       others.empty() ? "" : fmt::format(" Likewise on {}.", list_some(others, 6)));
  }
  std::string operator()(const warning::DetourOnHosts& fact) const {
    return fmt::format("On {}: {}", list_some(fact.hosts, 6),
                       std::visit(DetourWording(), fact.detour));
  }
  std::string operator()(const warning::OddSetUp& fact) const {
    return fmt::format("{} is {} on {}, but {} elsewhere.", title_of_set_up_item(fact.item),
                       list_some(fact.value), list_some(fact.holders, 6), list_some(fact.usual));
  }
  std::string operator()(const warning::SharedCores& fact) const {
    return fmt::format("Ranks share cores, which distorts their times: {}.",
                       list_some(fact.endpoints, 6));
  }
  std::string operator()(const warning::StarvedNcclThread& fact) const {
    return fmt::format(
        "These ranks have one core, which starves NCCL's network thread: {}. Give srun "
        "--cpus-per-task=4 or more, or mpirun --bind-to none.",
        list_some(fact.endpoints, 6));
  }
  std::string operator()(const warning::BoundFarFromGpu& fact) const {
    return fmt::format(
        "These ranks are bound to another NUMA node than their GPU's: {}. commgauge inspect "
        "--verbose shows which CPUs are near each GPU.",
        list_some(fact.endpoints, 6));
  }
  std::string operator()(const warning::UnreadableSetUp& fact) const {
    Names names = fact.names;
    if (fact.lacks_binding) names.emplace_back("the core binding");
    std::ranges::sort(names);
    return fmt::format("Some settings could not be read on {}, so they were not compared: {}.",
                       list_some(fact.hosts, 6), list_some(names, 4));
  }
  std::string operator()(const warning::CounterRose& fact) const {
    Names rises;
    for (const auto& [host, count] : fact.rises)
      rises.push_back(fmt::format("{} by {}", host, count));
    return fmt::format("The error counter {} rose during the run: on {}.", fact.counter,
                       list_some(rises, 4));
  }
  std::string operator()(const warning::LossTowardsHost& fact) const {
    return fmt::format(
        "Packets are being lost on the way to {}: TCP retransmitted {} segments. Check its cable, "
        "NIC and switch port.",
        fact.host, fact.retransmitted);
  }
  std::string operator()(const warning::Retransmissions& fact) const {
    Names senders;
    for (const auto& [host, again, sent] : fact.senders)
      senders.push_back(
          fmt::format("{:.2g}% from {} ({} segments)", 100 * again / sent, host, again));
    return fmt::format(
        "TCP retransmitted segments, so some packets are being lost: {}. Busy cores or a full "
        "switch buffer can cause that, as can a bad cable.",
        list_some(senders, 4));
  }
  std::string operator()(const warning::ShortOfProcessor& fact) const {
    const CauseWords words = words_for_cause(fact.starved);
    return fmt::format("On {}, {}. {}", fact.host, words.evidence, words.next_step);
  }
  std::string operator()(const warning::ShortOfPortRate& fact) const {
    return describe(fact.reached, unit) +
           ". The whole cluster may be slow. Give the line rate with --expect to make that a "
           "failure.";
  }
};

struct HostPropertyWording {
  std::string operator()(const property::RanksShareNics& fact) const {
    return fmt::format("{} on a host share {}, so each rank gets less when all of them send.",
                       count_of(fact.ranks, "rank"), count_of(fact.nics, "NIC"));
  }
  std::string operator()(const property::SlowerAcrossRails& fact) const {
    return fmt::format(
        "From one rail to another, GPUs get {:.0f}% of what they get on their own rail.",
        100 * fact.share);
  }
};

}  // namespace

std::string describe_hint(const Hint& hint) { return std::visit(HintWording(), hint); }

std::string describe_warning(const HostWarning& warning, RateUnit unit) {
  return std::visit(HostWarningWording{unit}, warning);
}

std::string describe_property(const HostProperty& property) {
  return std::visit(HostPropertyWording(), property);
}

}  // namespace commgauge
