// What was looked at on the hosts, and what could not be.
#include <fmt/format.h>

#include "words/diagnosis/hardware_names.hpp"
#include "words/diagnosis/host_phrases.hpp"
#include "words/diagnosis/host_words.hpp"

namespace commgauge {
namespace {

struct HostSubjectWording {
  std::string operator()(const RailCount& rails) const { return describe_rails(rails); }
  std::string operator()(HostPart part) const {
    switch (part) {
      case HostPart::whole_host:
        return "the host";
      case HostPart::gpu_count:
        return "the count of GPUs";
      case HostPart::gpu_driver:
        return "the GPUs' driver";
      case HostPart::pcie_links:
        return "PCIe links";
      case HostPart::port_states:
        return "the state of ports";
      case HostPart::port_rates:
        return "the rate of ports";
      case HostPart::spare_ports:
        return "ports that are down";
      case HostPart::rails:
        return "the rails";
      case HostPart::uverbs_devices:
        return "uverbs devices";
      case HostPart::acs:
        return "ACS";
      case HostPart::gpu_direct:
        return "GPUDirect RDMA";
      case HostPart::numa:
        return "NUMA";
      case HostPart::locked_memory:
        return "locked memory";
      case HostPart::error_counters:
        return "error counters";
      case HostPart::all_hardware:
        return "the hosts' hardware";
      case HostPart::some_hardware:
        return "parts of the hardware";
      case HostPart::gpus:
        return "GPUs";
      case HostPart::nics_of_gpus:
        return "the GPUs' NICs";
      case HostPart::gpu_transport:
        return "the transport of the GPUs";
      case HostPart::gloo_transport:
        return "the transport of Gloo";
      case HostPart::mpi_transport:
        break;
    }
    return "the transport of MPI";
  }
};

const char* describe_obstacle(reason::DevicesUnread::Obstacle obstacle) {
  using enum reason::DevicesUnread::Obstacle;
  switch (obstacle) {
    case state_file:
      return "A file is missing or unreadable";
    case rate_file:
      return "A file is missing or unreadable, or the port is virtual and has no rate";
    case needs_root:
      return "Only root can read it";
    case no_numa_node:
      return "The kernel gives no NUMA node, as in a virtual machine";
    case hidden_slot:
      return "The link is narrower or slower than the device can be, but the slot may allow no "
             "more. The slot is hidden, as in a virtual machine, and no other device of the same "
             "model has a better link";
    case files:
      break;
  }
  return "Its files are missing or unreadable";
}

std::string not_checked_for(std::string_view devices, std::string_view why) {
  return fmt::format("Not checked for {}. {}.", devices, why);
}

std::string describe_rail_question(const RailQuestion& question) {
  using Idleness = RailQuestion::Idleness;
  const std::string ports = list_some(question.ports, 16);
  const bool is_one = question.ports.size() == 1;
  switch (question.kind) {
    case RailQuestion::Kind::idle:
      return fmt::format(
          "{} {} {}. The host's layout does not show whether {}.", ports, is_one ? "is" : "are",
          question.idleness == Idleness::down_or_unlike ? "down, or different from the other rails"
          : question.idleness == Idleness::down_after_being_up
              ? "down, after being up since the host started"
              : "down",
          is_one ? "it is a dead rail or a spare port" : "they are dead rails or spare ports");
    case RailQuestion::Kind::hidden:
      return fmt::format(
          "{} may be {}, but {} no RDMA device. Load the RDMA driver, or give the container the "
          "devices.",
          ports, is_one ? "a rail" : "rails", is_one ? "has" : "have");
    case RailQuestion::Kind::uneven:
      return fmt::format(
          "The rails that are up ({}) do not divide evenly among {}, so a card may be missing. "
          "Compare lspci with a healthy host's.",
          ports, count_of(question.gpus, "GPU"));
    case RailQuestion::Kind::stand_ins:
      return fmt::format(
          "There are enough active ports only if {} {} as well, but {} for storage or management.",
          ports, is_one ? "counts" : "count", is_one ? "it seems to be" : "they seem to be");
    case RailQuestion::Kind::slow:
      return fmt::format(
          "{} {} slower than --expect. The host's layout does not show whether {} for storage.",
          ports, is_one ? "is" : "are", is_one ? "it is a rail or" : "they are rails or");
    case RailQuestion::Kind::no_rdma:
      break;
  }
  return fmt::format(
      "{} are built like rails, but have no RDMA device, so NCCL will use sockets. Load mlx5_ib, "
      "or give the container the devices.",
      ports);
}

std::string how_to_settle_rails(std::optional<int> nics) {
  if (!nics) return "Use --rails to name the ports that jobs use.";
  if (nics == 0)
    return "If the host is meant to be so, name the ports that jobs use with --rails, or give "
           "--nics 0.";
  return fmt::format(
      "If the host is meant to be so, give --nics {}, or name its rails with --rails.", *nics);
}

struct HostReasonWording {
  const Names& hosts;
  RateUnit unit;

  std::string operator()(const reason::DevicesRead& fact) const {
    return fmt::format("Read {}.", fact.count);
  }
  std::string operator()(const reason::DevicesUnread& fact) const {
    return not_checked_for(list_devices(fact.devices, 4), describe_obstacle(fact.obstacle));
  }
  std::string operator()(const reason::NoDevices& /*fact*/) const {
    return "No GPU and no NIC was found. In a container, give the host's /sys with --sysfs.";
  }
  std::string operator()(const reason::NoPciList& /*fact*/) const {
    return "The PCI devices could not be listed.";
  }
  std::string operator()(const reason::GpusFound& fact) const {
    return fmt::format("Found {}. Give --gpus N to fail a host that has fewer.", fact.count);
  }
  std::string operator()(const reason::NoGpuDriver& /*fact*/) const {
    return not_checked_for("any GPU", "No GPU is shown as bound to a driver");
  }
  std::string operator()(const reason::NoNvidiaModules& /*fact*/) const {
    return not_checked_for("the GPUs", "NVIDIA's kernel modules could not be read");
  }
  std::string operator()(const reason::NoUverbs& /*fact*/) const {
    return not_checked_for(
        "any port",
        "No uverbs device is listed, and programs need the module ib_uverbs to use RDMA");
  }
  std::string operator()(const reason::VirtualMachine& /*fact*/) const {
    return "This is a virtual machine, where ACS has to be on.";
  }
  std::string operator()(const reason::SparePorts& fact) const {
    return fmt::format("These ports are not rails, so they are assumed to have no cable: {}.",
                       list_some(fact.ports));
  }
  std::string operator()(const reason::RailsCounted& /*fact*/) const {
    return "The rails were counted.";
  }
  std::string operator()(const reason::RailsUncounted& fact) const {
    return fmt::format("Too few ports could be read to tell whether there are {}.",
                       describe_rails(fact.due));
  }
  std::string operator()(const reason::RailsUnclear& fact) const {
    return describe_rail_question(fact.question) + ' ' + how_to_settle_rails(fact.settling_nics);
  }
  std::string operator()(const reason::RailsUnclearOnHosts& fact) const {
    return fmt::format(
        "On {}: {} If the hosts are meant to be so, list the rails in NCCL_IB_HCA or "
        "UCX_NET_DEVICES, and run again.",
        list_some(hosts, 6), describe_rail_question(fact.question));
  }
  std::string operator()(const reason::HostsInspected& fact) const {
    return fmt::format("Inspected {}, and compared each with the hosts of the same kind.",
                       count_of(fact.count, "host"));
  }
  std::string operator()(const reason::PartsUnchecked& fact) const {
    Names parts;
    for (const HostSubject& part : fact.parts) parts.push_back(describe_subject(part));
    return fmt::format("Not checked on {}: {}. Run commgauge inspect --verbose there to see why.",
                       list_some(fact.hosts, 4), list_some(parts));
  }

  std::string operator()(const reason::TransportsSeen& fact) const {
    return fmt::format("It is {}.", list_some(fact.transports));
  }
  std::string operator()(const reason::TransportUnseen& fact) const {
    return fmt::format("{} did not show it on {}.",
                       fact.on_gpus ? "NCCL's log" : "The NICs' counters",
                       list_some(fact.hosts, 4));
  }
  std::string operator()(const reason::StripedMessages& fact) const {
    return fmt::format(
        "MPI spread each message over {} NICs, so no rate is that of a single NIC. To test them "
        "one by one, give --endpoints rails or set UCX_MAX_RNDV_RAILS=1.",
        fact.nics);
  }
  std::string operator()(const reason::NvlinkBetweenHosts& /*fact*/) const {
    return "NVLink carried the traffic between some hosts. Run commgauge check, which tests their "
           "NICs too.";
  }
  std::string operator()(const reason::LeftOutOfCollectives& /*fact*/) const {
    return fmt::format("They ran without {}, which NCCL could not connect with all other hosts.",
                       list_some(hosts));
  }
  std::string operator()(const reason::RailsJoinedByPxn& /*fact*/) const {
    return "The network has no route between some rails. NCCL moves such traffic to the right rail "
           "over NVLink instead (PXN), and that works.";
  }

  std::string operator()(const reason::GpusLeftOut& /*fact*/) const {
    return "--memory host left them out.";
  }
  std::string operator()(const reason::RanksWithoutGpu& fact) const {
    return fact.hosts_have_none ? "These hosts have none."
                                : "The run found none that it could use.";
  }
  std::string operator()(const reason::GpusWithoutRank& fact) const {
    const bool is_in_notes = !fact.were_any_tested && fact.search.recorded_problem.empty();
    return fmt::format(
        "{0} has {1}, and {2}.{3} Start a rank for each: srun --ntasks-per-node={4} "
        "--gpus-per-node={4} --cpus-per-task=4, mpirun --map-by ppr:{4}:node --bind-to none, or "
        "torchrun --nproc_per_node {4}. To test fewer GPUs, give --gpus N. To test none, give "
        "--memory host.",
        fact.host, count_of(fact.installed, "GPU"),
        describe_gpu_search(fact.search, std::to_string(fact.search.found)),
        is_in_notes ? " None was tested; the note below says why." : "", fact.ranks_needed);
  }
  std::string operator()(const reason::CopiesJudged& fact) const {
    return fmt::format("Compared {} with each other.", count_of(fact.gpus, "GPU"));
  }
  std::string operator()(const reason::LoneGpu& /*fact*/) const {
    return "There is only one GPU, so there is nothing to compare it with.";
  }
  std::string operator()(const reason::SlowFromFarMemory& fact) const {
    return fmt::format(
        "Copies are slow on {}, but the host memory may have been on another NUMA node than the "
        "GPU, which would explain it. Run commgauge check again, in a job that may use the memory "
        "of every NUMA node.",
        list_some(fact.endpoints, 6));
  }

  std::string operator()(const reason::LoadedRailsJudged& fact) const {
    return fmt::format(
        "Measured {}. One that gets under {:.0f}% of the rate that it should would have been "
        "found.",
        count_of(fact.endpoints, "rank"), 100 * fact.least_share);
  }
  std::string operator()(const reason::LoadedRailsNotRetested& /*fact*/) const {
    return fmt::format(
        "Rails of {} were slow while all hosts sent, and were not retested. The fabric may be "
        "oversubscribed. Run again with a larger --budget.",
        list_some(hosts));
  }
  std::string operator()(const reason::NoRateAlone& /*fact*/) const {
    return fmt::format(
        "Rails of {} were not also measured one at a time, so there is nothing to compare them "
        "with.",
        list_some(hosts));
  }
  std::string operator()(const reason::HeldUpByFlaps& fact) const {
    return fmt::format(
        "A few measurements of {} were slow, probably because all ranks were waiting for the "
        "flapping link of {}. Run commgauge check again once that link is repaired.",
        list_some(hosts), list_some(fact.flapping));
  }
  std::string operator()(const PortRateReached& fact) const { return describe(fact, unit) + '.'; }
};

}  // namespace

std::string describe_subject(const HostSubject& subject) {
  return std::visit(HostSubjectWording(), subject);
}

std::string describe_reason(const HostReason& reason, const Names& hosts, RateUnit unit) {
  return std::visit(HostReasonWording{hosts, unit}, reason);
}

}  // namespace commgauge
