// The faults that hosts, GPUs and rails show.
#include <fmt/format.h>

#include "analysis/diagnose/facts/strict_warning.hpp"
#include "words/diagnosis/host_phrases.hpp"
#include "words/diagnosis/host_words.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

struct HostPatternWording {
  struct Words {
    std::string summary;
    std::string next_step;
  };

  const Fault& fault;

  Words operator()(const pattern::CauseAlone& fact) const {
    std::string summary = words_for_cause(fault.cause.value()).summary;
    if (fact.is_in_cluster) {
      const std::size_t hosts = Hosts(fault.hosts.begin(), fault.hosts.end()).size();
      summary = fmt::format("On {}, {}", hosts == 1 ? fault.hosts[0] : count_of(hosts, "host"),
                            with_small_article(summary));
    }
    return {summary, words_for_cause(fault.cause.value()).next_step};
  }
  Words operator()(const pattern::MissingGpus& /*fact*/) const {
    const std::string& host = fault.hosts.at(0);
    return {host + " is missing GPUs that other ranks have",
            fmt::format("Run nvidia-smi on {}, and look for Xid errors in its kernel log.", host)};
  }
  Words operator()(const pattern::SlowCopies& fact) const {
    return {fmt::format("The GPU of {} is slow to copy {} host memory", fact.endpoint,
                        std::array{"to", "from", "to and from"}.at(
                            static_cast<std::size_t>(fault.direction))),
            "Check that GPU's PCIe generation and width with nvidia-smi -q, and the rank's NUMA "
            "binding."};
  }
  Words operator()(const pattern::BelowPortRate& /*fact*/) const {
    return {"The whole cluster is slower than its line rate",
            "Check GPUDirect, ACS, the MTU and congestion control. If the cluster is meant to be "
            "slower than its ports, give its rate with --expect."};
  }
  Words operator()(const pattern::SlowLoadedRails& fact) const {
    const std::string are_slow =
        list_some(fact.endpoints, 4) + (fact.endpoints.size() == 1 ? " is slow" : " are slow");
    const char* const others = fact.hosts == 1   ? ""
                               : fact.hosts == 2 ? ", and the other host is the same"
                                                 : ", and every host is the same";
    if (fact.phase == CheckPhase::across_rails) {
      return {are_slow + " to reach other rails" + others,
              "Check the uplinks of that rail's leaf, the host's NVLink, and NCCL_PXN_DISABLE."};
    }
    return {are_slow + " while all rails of the host send" + others,
            "Look for what they share: a PCIe link (commgauge inspect), ACS on its switch, or host "
            "memory if GPUDirect is off."};
  }
  Words operator()(const pattern::RailsDoNotMeet& /*fact*/) const {
    return {"No traffic passes from one rail to another",
            "Check the routes between the rails' subnets. On a fabric with no spine, unset "
            "NCCL_PXN_DISABLE, so that messages change rail over NVLink."};
  }
  Words operator()(const pattern::SlowBetweenRails& /*fact*/) const {
    return {fmt::format("The route from {} to other rails is slow", list_some(fault.endpoints, 4)),
            "Those NICs are healthy on their own rails. Check the uplinks of their leaf switches, "
            "and the spine switches. Draining hosts will not help."};
  }
  Words operator()(const pattern::SlowNvlinkDomain& /*fact*/) const {
    return {
        fmt::format("NVLink is slow for every GPU in the rack of {}", list_some(fault.hosts, 4)),
        "Check that rack's NVLink switch trays and its fabric manager, and nvidia-smi nvlink -s on "
        "any of its hosts."};
  }
  Words operator()(const pattern::SilentOrCutOff& /*fact*/) const {
    const std::string& first = fault.hosts.at(0);
    const std::string& silent = fault.hosts.at(1);
    return {
        fmt::format("The path between {0} and {1} was cut, or {1} went silent", first, silent),
        fmt::format("Run commgauge check again on the same hosts. It tries every path before it "
                    "measures. If {} is up, check routes and firewall rules between the two.",
                    silent)};
  }
  Words operator()(const pattern::SilentTogether& /*fact*/) const {
    return {list_some(fault.hosts, 6) + " went silent together",
            "Check what they share: a switch and its uplinks, power, or a file system. Then run "
            "commgauge check again on the same hosts."};
  }
  // A warning says what is odd, and may go on to say what to do.
  Words operator()(const pattern::Warned& fact) const {
    std::string text = describe(fact.what->warning, fact.what->unit);
    if (const std::size_t end = text.find(". "); end != std::string::npos)
      return {text.substr(0, end), text.substr(end + 2)};
    if (text.ends_with('.')) text.pop_back();
    return {text, "Correct it, or leave out --strict if it is acceptable."};
  }
};

struct HostSignWording {
  std::string operator()(const sign::OfCause& fact) const {
    return words_for_cause(fact.cause).evidence;
  }
  std::string operator()(const sign::CauseFound& fact) const {
    return "the likely cause: " + with_small_article(words_for_cause(fact.cause).summary);
  }
  std::string operator()(const sign::FasterAlone& /*fact*/) const {
    return "each rail is faster while the others are idle";
  }
  std::string operator()(const sign::Unheard& /*fact*/) const {
    return "the run hung. The other hosts reported what they were waiting for, but no report came "
           "from there";
  }
  std::string operator()(const sign::Strict& /*fact*/) const {
    return "--strict makes this warning a finding";
  }
  std::string operator()(const NicSharing& fact) const {
    return "during the test, " + describe_sharing(fact);
  }
  std::string operator()(const GpuSearch& fact) const {
    return describe_gpu_search(fact, count_of(fact.found, "GPU"));
  }
  std::string operator()(const PortRateSource& fact) const {
    return "the expected figure is " + describe_rate_source(fact);
  }
};

struct HostAlternativeWording {
  std::string operator()(const alternative::AnotherPort& fact) const {
    return fmt::format("The rail may instead be {}. Use --rails to name the ports that jobs use.",
                       list_some(fact.ports));
  }
  std::string operator()(const alternative::EitherHost& /*fact*/) const {
    return "Just one of the two hosts may be the cause. Run again with a third host to find out.";
  }
  std::string operator()(const alternative::SwitchSharedWith& fact) const {
    return fmt::format(
        "The same happened on {}, so a switch that they share may be at fault instead.",
        list_some(fact.hosts));
  }
  std::string operator()(const alternative::PortMayBeUnused& /*fact*/) const {
    return "The run did not record whether it used that port, which may be a spare one.";
  }
  std::string operator()(const alternative::LimitsOfTheJob& /*fact*/) const {
    return "The job's own CPU limits would do the same to a healthy host. These rates say nothing "
           "about its network.";
  }
  std::string operator()(const alternative::HeldUpByOthers& fact) const {
    return fmt::format(
        "It may only have been waiting for {}. Run commgauge check again without {}.",
        list_some(fact.hosts), fact.hosts.size() == 1 ? "that host" : "those hosts");
  }
  std::string operator()(const alternative::HostOrPathToFirst& fact) const {
    return fmt::format(
        "On Gloo, every host reports only to {0}. So a cut path to {0} looks the same as a fault "
        "of {1} itself.",
        fact.first, fact.host);
  }
  std::string operator()(const alternative::EachHostStopped& /*fact*/) const {
    return "Each may instead have stopped by itself.";
  }
};

}  // namespace

std::string summary_of(const HostPattern& pattern, const Fault& fault) {
  return std::visit(HostPatternWording{fault}, pattern).summary;
}

std::string next_step_of(const HostPattern& pattern, const Fault& fault) {
  return std::visit(HostPatternWording{fault}, pattern).next_step;
}

std::string describe_sign(const HostSign& sign, RateUnit /*unit*/) {
  return std::visit(HostSignWording(), sign);
}

std::string describe_alternative(const HostAlternative& alternative) {
  return std::visit(HostAlternativeWording(), alternative);
}

}  // namespace commgauge
