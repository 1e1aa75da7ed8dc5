// Each known cause: what is wrong, what shows it, and what to do.
#include <fmt/ranges.h>

#include "words/diagnosis/hardware_names.hpp"
#include "words/diagnosis/host_phrases.hpp"
#include "words/diagnosis/soak_words.hpp"

namespace commgauge {
namespace {

constexpr const char* step_for_a_gpu =
    "Look for Xid errors in the kernel's log, and power the host off and on. If that does not "
    "help, reseat the GPU.";
constexpr const char* listed_but_silent = "the kernel lists it, but it does not answer";

std::string step_for_a_cable(const std::string& port) {
  return fmt::format("Reseat or replace the cable of {}, and check its switch port.", port);
}

std::string describe_port_state(const PortState& state) {
  return "its state is " + state.logical +
         (state.physical.empty() ? "" : " (" + state.physical + ")");
}

std::string describe_rail_proof(const RailProof& proof) {
  switch (proof.kind) {
    case RailProof::Kind::named:
      return ". You named it in --rails";
    case RailProof::Kind::others_up:
      return ". It is taken for a rail, since it has the same model and PCIe position as the rails "
             "that are up";
    case RailProof::Kind::uneven:
      return ". It is taken for a rail, since those that are up do not divide evenly among the "
             "GPUs";
    case RailProof::Kind::were_up:
      return ". It is taken for a rail, since it looks like one and was up after the host started";
    case RailProof::Kind::counted:
      return ". The host should have " + describe_rails(proof.due);
    case RailProof::Kind::none:
      break;
  }
  return "";
}

std::string describe_present_ports(const std::vector<PresentPort>& ports) {
  Names present;
  for (const PresentPort& port : ports) {
    const std::string rate = port.rate.value_or(port.state);
    present.push_back(rate.empty() ? port.name : fmt::format("{} ({})", port.name, rate));
  }
  return present.empty() ? "the host has no port"
                         : "the host has these ports: " + list_some(present, 12);
}

struct KnownCauseWording {
  CauseWords operator()(const cause::TooFewGpus& fact) const {
    const std::size_t count = fact.present.size();
    return {
        fmt::format("{} of {} GPUs {} on the PCI bus", count, fact.wanted,
                    count == 1 ? "is" : "are"),
        count == 0 ? "no GPU was found" : "these GPUs were found: " + list_some(fact.present, 16),
        step_for_a_gpu};
  }
  CauseWords operator()(const cause::GpuLost& fact) const {
    return {describe_device(fact.gpu) + " has fallen off the bus", listed_but_silent,
            step_for_a_gpu};
  }
  CauseWords operator()(const cause::GpuWithoutDriver& fact) const {
    return {describe_device(fact.gpu) + " has no driver", "the other GPUs have one",
            step_for_a_gpu};
  }
  CauseWords operator()(const cause::PcieSwitchLost& fact) const {
    return {
        fmt::format("PCIe switch {} has fallen off the bus", fact.address),
        "nothing behind it answers: " + list_devices(fact.behind),
        "Power the host off and on. If that does not help, reseat the switch's cables and board."};
  }
  CauseWords operator()(const cause::LinkTrainedDown& fact) const {
    Names shortfalls;
    if (const auto& width = fact.width)
      shortfalls.push_back(fmt::format("x{} of x{}", width->trained, width->most));
    if (const auto& speed = fact.speed_GTps)
      shortfalls.push_back(fmt::format("{:g} of {:g} GT/s", speed->trained, speed->most));
    const bool is_of_one = !fact.pcie_switch && fact.behind.size() == 1;
    const char* const proof = fact.is_slot_hidden
                                  ? "other devices of the same model have a better link"
                              : is_of_one ? "both ends of its PCIe link can do more"
                                          : "both of its ends can do more";
    return {fmt::format("{} has trained at {}",
                        fact.pcie_switch ? "PCIe switch " + *fact.pcie_switch
                                         : describe_device(fact.behind.at(0)),
                        fmt::join(shortfalls, " and ")),
            is_of_one
                ? proof
                : fmt::format("that PCIe link serves {}, and {}", list_devices(fact.behind), proof),
            fmt::format("Reseat the {}, and check the slot's settings in the firmware.",
                        fact.pcie_switch ? "switch's cables and board" : "card and its riser")};
  }

  CauseWords operator()(const cause::NicLost& fact) const {
    return {fact.port + " has fallen off the bus", listed_but_silent,
            "Power the host off and on. If that does not help, reseat the card."};
  }
  CauseWords operator()(const cause::NoRdmaDevice& fact) const {
    return {fact.port + (fact.is_lost ? " has fallen off the bus" : " has no RDMA device"),
            "it is on the PCI bus, but not in /sys/class/infiniband",
            "Look for its address in the kernel's log, and load its driver or reset it."};
  }
  CauseWords operator()(const cause::NoUverbsDevice& fact) const {
    return {fact.port + " cannot be opened by programs",
            "it has no uverbs device, while the other ports do",
            "Look for it in the kernel's log, and load its driver again."};
  }
  CauseWords operator()(const cause::NoSubnetManager& fact) const {
    return {fact.port + " is not active",
            describe_port_state(fact.state) + ", and should be ACTIVE",
            "The link is up, but no subnet manager has set it up. Run sminfo to check the subnet "
            "manager."};
  }
  CauseWords operator()(const cause::PortDown& fact) const {
    return {fact.port + (fact.is_still_active ? " is losing its link" : " is down"),
            describe_port_state(fact.state) + ", and should be ACTIVE (LinkUp)" +
                describe_rail_proof(fact.proof),
            step_for_a_cable(fact.port)};
  }
  CauseWords operator()(const cause::SlowPort& fact) const {
    return {fmt::format("{} runs at {} of {}", fact.port, describe_line_rate(fact.GBps),
                        describe_line_rate(fact.wanted_GBps)),
            "its port reports " + fact.reported_rate + describe_rail_proof(fact.proof),
            step_for_a_cable(fact.port)};
  }
  CauseWords operator()(const cause::NarrowSlot& fact) const {
    return {
        fact.port + " is behind a PCIe link that cannot carry its rate",
        fmt::format("its link ({}) carries {}, and the port needs {}", describe_pcie(fact.link),
                    describe_line_rate(fact.carried_GBps), describe_line_rate(fact.needed_GBps)),
        "Move the card to a wider or faster slot."};
  }
  CauseWords operator()(const cause::OtherLinkLayer& fact) const {
    return {fact.port + " is set to " + fact.link_layer, "the rails use another link layer",
            "Set the port's link type in its firmware, and restart the host."};
  }

  CauseWords operator()(const cause::NoRailUp& fact) const {
    return {"No rail is up",
            fmt::format("the ports {} share PCIe switches with the GPUs and are down, while other "
                        "InfiniBand ports are active",
                        list_some(fact.ports, 16)),
            "Check the rails' cables and switches. If the host is meant to have no rails, give "
            "--nics 0 to commgauge inspect."};
  }
  CauseWords operator()(const cause::NamedRailMissing& fact) const {
    return {fmt::format("Rail {} is missing", fact.name),
            "you named it in --rails, but " + describe_present_ports(fact.present),
            "Check the name. Then look for the card in lspci and the kernel's log."};
  }
  CauseWords operator()(const cause::NicMissing& fact) const {
    return {"A NIC is missing beside GPU " + list_some(fact.gpus),
            fmt::format("PCIe switch {} has {} fewer than the other GPUs' switches",
                        fact.pcie_switch, count_of(static_cast<std::size_t>(fact.count), "NIC")),
            "Look in lspci and the kernel's log, and power the host off and on. If that does not "
            "help, reseat the card."};
  }
  CauseWords operator()(const cause::TooFewRails& fact) const {
    return {fmt::format("{} of {} {} missing", fact.lacking, describe_rails(fact.due),
                        fact.lacking == 1 ? "is" : "are"),
            describe_present_ports(fact.present),
            "Compare lspci with a healthy host's, and look in the kernel's log."};
  }

  CauseWords operator()(const cause::NcclOnSockets& fact) const {
    const std::string summary = "NCCL has fallen back to sockets";
    const std::string sends =
        "it sends" + (fact.interfaces.empty() ? " by TCP" : over_interfaces(fact.interfaces));
    if (!fact.rdma_ports) {
      return {summary, sends + " and has no active RDMA port, while other hosts use RDMA",
              "Run commgauge inspect there, and load the NICs' RDMA driver."};
    }
    return {summary,
            sends + ", though the host has " + count_of(*fact.rdma_ports, "active RDMA port"),
            way_back_to_rdma(fact.settings)};
  }
  CauseWords operator()(const cause::GpusShareNic& fact) const {
    return {"Several GPUs send through one NIC",
            fmt::format("{}, and {} use {}", describe_sharing(fact.busiest),
                        count_of(fact.ranks, "rank"),
                        fact.rdma_ports == 0
                            ? count_of(fact.nics, "NIC")
                            : fmt::format("{} of {} active ports", fact.nics, fact.rdma_ports)),
            unset_or(fact.settings,
                     "List every rail in NCCL_IB_HCA, and give the job all of /dev/infiniband. In "
                     "a virtual machine, set NCCL_TOPO_FILE.")};
  }

  CauseWords operator()(const cause::LinkFlapped& fact) const {
    return {fmt::format("the link of {} went down {} during the run", fact.port,
                        fact.outages == 1 ? "once" : fmt::format("{} times", fact.outages)),
            fmt::format("the counter {} rose by {}", fact.counter, fact.rise),
            fmt::format("Reseat or replace the cable and transceivers of {}, and look for link "
                        "flaps in its switch's log.",
                        fact.port)};
  }
  CauseWords operator()(const cause::PacketLoss& fact) const {
    const bool is_inbound = fact.direction == Direction::receive;
    return {
        fmt::format("about {:.{}f}% of the {} are lost", 100 * fact.share, fact.share < 0.1 ? 1 : 0,
                    is_inbound                          ? "incoming packets"
                    : fact.direction == Direction::send ? "outgoing packets"
                                                        : "packets in both directions"),
        is_inbound ? fmt::format(
                         "its peers retransmitted {} TCP segments, and it received {} out of order",
                         fact.retransmitted, fact.out_of_order)
                   : fmt::format(
                         "it retransmitted {} TCP segments, and its peers received {} out of order",
                         fact.retransmitted, fact.out_of_order),
        "Check its cable, NIC and switch port for errors and drops."};
  }
  CauseWords operator()(const cause::RankStarved& fact) const {
    const bool is_stopped = fact.kind == cause::RankStarved::Kind::stopped;
    return {
        fact.ranks.size() == 1
            ? "a rank did not get enough CPU time"
            : fmt::format("{} ranks did not get enough CPU time", fact.ranks.size()),
        fmt::format("{} {} {:.0f}% of the {}, against {:.0f}% for a typical rank",
                    fact.ranks.size() == 1 ? "the process of " + fact.ranks[0]
                                           : "the worst of " + list_some(fact.ranks, 4),
                    is_stopped ? "was stopped for" : "waited for a CPU core for", 100 * fact.share,
                    is_stopped ? "run" : "time that it was ready to run", 100 * fact.usual_share),
        is_stopped ? "Look on that host for what suspends the process, such as a CPU limiter, a "
                     "debugger or a hypervisor. Then run commgauge check again."
                   : "Look on that host for other load with top, and at the job's CPU binding and "
                     "quota. Then run commgauge check again."};
  }
  CauseWords operator()(const cause::SoakEvents& fact) const { return words_for_events(fact); }
};

}  // namespace

CauseWords words_for_cause(const KnownCause& cause) {
  return std::visit(KnownCauseWording(), cause);
}

}  // namespace commgauge
