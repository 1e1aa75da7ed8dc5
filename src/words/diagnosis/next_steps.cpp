// What to do about a fault.
#include "words/diagnosis/fault_words.hpp"
#include "words/diagnosis/host_phrases.hpp"
#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/peer_words.hpp"
#include "words/diagnosis/phrases.hpp"

namespace commgauge {
namespace {

// If the host is to be drained, the step has named it already.
std::string remedy_on_host(const Fault& fault, std::string_view remedy) {
  return fault.action == Action::drain ? as_sentence(std::string(remedy))
                                       : fmt::format("On {}, {}.", fault.hosts.front(), remedy);
}

std::string usual_next_step(const Fault& fault) {
  const std::string& first = fault.hosts.front();
  if (fault.kind == FindingKind::host && fault.has_one_of<alternative::SharedUplink>()) {
    return fmt::format(
        "Run commgauge links on {} and another host on the same switch. If that pair is bad too, "
        "check the host's port. If it is not, check the switch's uplinks.",
        first);
  }
  if (fault.symptom == Symptom::corrupt) {
    if (fault.action == Action::drain) return "Check its memory (ECC), NIC and cable.";
    return fmt::format("Keep {} out of jobs, and check memory (ECC), NIC and cable.",
                       list_some(fault.hosts));
  }
  if (fault.layer == Layer::gpu_nvlink_domain) {
    return remedy_on_host(
        fault, "check nvidia-smi nvlink -s, the IMEX service and the rack's NVLink switches");
  }
  const bool inside_a_host =
      fault.layer == Layer::gpu_local ||
      (!fault.pairs.empty() && fault.pairs[0].src.host() == fault.pairs[0].dst.host());
  if (inside_a_host) {
    return remedy_on_host(fault,
                          fault.layer == Layer::gpu_local
                              ? "check nvidia-smi nvlink -s, nvidia-smi topo -m and PCIe ACS"
                              : "check the ranks' binding, other load and the memory modules");
  }
  if (fault.kind == FindingKind::group) {
    return fmt::format(
        "{} Do not drain its hosts. Until it is repaired, commgauge place picks hosts that avoid "
        "it.",
        fault.is_whole_switch
            ? "Check that switch: its power, heat and firmware, and the speed of its ports."
            : "Check the speed, state and error counters of the uplinks of that switch.");
  }
  if (fault.kind == FindingKind::pair) {
    return fault.symptom == Symptom::unreachable
               ? "Check routes, firewall rules, MTU and partition keys between the two."
               : "Trace the route between the two, and check the ports on it for errors and speed.";
  }
  switch (fault.symptom) {
    case Symptom::unreachable:
      return remedy_on_host(fault, "check that it is up, and its link state, cable and firewall");
    case Symptom::latency:
      return remedy_on_host(fault, "check other load, power saving and the transport that it uses");
    case Symptom::intermittent:
      return remedy_on_host(
          fault, "reseat or replace its cable and transceiver, and watch its port for flaps");
    default:
      return remedy_on_host(fault, "check its link speed, PCIe width, cable and switch port");
  }
}

struct NextStepWords {
  const Fault& fault;

  std::string operator()(pattern::Plain /*fact*/) const { return usual_next_step(fault); }
  std::string operator()(pattern::WentSilent /*fact*/) const {
    return remedy_on_host(
        fault,
        "check that it is up, and whether its process was stopped or killed. Look in its kernel "
        "log for a lack of memory, Xid errors or a stuck file system, and then check its link");
  }
  std::string operator()(pattern::SlowAtOneSize /*fact*/) const { return usual_next_step(fault); }
  std::string operator()(pattern::FellDuringRun /*fact*/) const { return usual_next_step(fault); }
  std::string operator()(pattern::DropsLargeMessages /*fact*/) const {
    return fmt::format(
        "The likely cause is an MTU that is smaller on one port than on the rest; compare it on "
        "{}.",
        fault.kind == FindingKind::host
            ? "the NIC and the switch port of " + list_some(fault.endpoints)
            : "every port on the way");
  }
  std::string operator()(pattern::NoPairWorks /*fact*/) const {
    return "Check what they all share: the switch, the subnet manager, and the settings of the "
           "job.";
  }
  std::string operator()(pattern::ManyPaths /*fact*/) const {
    return "Check the spine switches, their links, the routing and the flow control. Draining "
           "hosts will not help.";
  }
  std::string operator()(pattern::EveryRunCrashed /*fact*/) const {
    return remedy_on_host(fault, "read those errors, and check its GPUs, NICs and drivers");
  }
  std::string operator()(pattern::CorruptionInUnknownPlace /*fact*/) const {
    return "Run commgauge check --soak on the same hosts to find the pair.";
  }
  std::string operator()(pattern::AllLinksFell /*fact*/) const {
    return "Look for other jobs' traffic, and at the switch that these hosts share.";
  }
  std::string operator()(pattern::SlowRail /*fact*/) const {
    return "Check that rail's switch, and which NIC its ranks use.";
  }
  std::string operator()(pattern::BelowLineRate /*fact*/) const {
    return "Check that traffic uses the fast interface, and RDMA rather than TCP. Then check the "
           "link speed and the MTU.";
  }
  std::string operator()(pattern::WeakAcrossSwitches /*fact*/) const {
    return "Check the number, speed and state of the uplinks, and how flows are spread over them.";
  }
  std::string operator()(pattern::SlowCollectives fact) const {
    if (!fault.remeasured)
      return "Run commgauge check on the same hosts, to find out whether one of them is the cause.";
    if (fact.backend == BackendKind::nccl) {
      return "Look for NCCL_ALGO or a limit on NCCL's channels in the job's settings. Run with "
             "NCCL_DEBUG=INFO to see whether NCCL uses every NIC.";
    }
    return fmt::format("Test the fabric under load with commgauge check --expect-across RATE.{}",
                       fact.backend == BackendKind::mpi
                           ? " If that passes, look at which algorithms the MPI library chooses."
                           : "");
  }
  std::string operator()(pattern::SlowTogetherInSoak /*fact*/) const {
    return "Look up those times in the logs of the subnet manager and of the switches that these "
           "hosts share, and check whether other jobs were sending then. Draining hosts will not "
           "help.";
  }
  std::string operator()(pattern::SlowerThanFleet fact) const { return next_step_of(fact, fault); }
  std::string operator()(const HostPattern& fact) const { return next_step_of(fact, fault); }
};

}  // namespace

// Only this says to drain, and for just the faults that the drain commands act on.
std::string next_step_of(const Fault& fault) {
  std::string step = fault.cause ? words_for_cause(*fault.cause).next_step
                                 : std::visit(NextStepWords{fault}, fault.pattern);
  if (fault.action != Action::drain) return step;
  return fmt::format("Drain {}. {}", fault.hosts.at(0), step);
}

}  // namespace commgauge
