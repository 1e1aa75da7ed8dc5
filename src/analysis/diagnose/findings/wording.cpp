// Findings in words that can go into a ticket.
#include <fmt/ranges.h>

#include "analysis/diagnose/findings/wording.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

const char* by_direction(const Finding& finding, const std::array<const char*, 3>& choices) {
  return choices.at(static_cast<std::size_t>(finding.direction));
}

std::string subject_of(const Finding& finding) {
  const std::vector<std::string>& names = finding.endpoints;
  if (finding.kind == FindingKind::group && !finding.switch_name.empty()) {
    return fmt::format("{} {} ({})", finding.is_whole_switch ? "Switch" : "The uplink of switch",
                       finding.switch_name, list_some(names));
  }
  if (finding.kind == FindingKind::group)
    return (finding.is_whole_switch ? "The switch of " : "The uplink of ") + list_some(names);
  if (finding.kind == FindingKind::host) return names.size() == 1 ? names[0] : finding.hosts[0];
  return fmt::format(
      fmt::runtime(finding.direction == Direction::both ? "The path between {} and {}"
                                                        : "The path from {} to {}"),
      names[0], names[1]);
}

std::string predicate_of(const Finding& finding) {
  const bool pair = finding.kind == FindingKind::pair;
  const std::string ways =
      pair ? "" : by_direction(finding, {" to send", " to receive", " to send and to receive"});
  const std::string when =
      pair ? "" : by_direction(finding, {" when sending", " when receiving", ""});
  switch (finding.symptom) {
    case Symptom::slow:
      return "is slow" + ways;
    case Symptom::latency:
      return "has high latency" + when;
    case Symptom::unreachable:
      return finding.kind == FindingKind::host
                 ? by_direction(finding, {"cannot send", "cannot receive", "is unreachable"})
                 : "carries nothing";
    case Symptom::corrupt:
      return pair ? "corrupts data"
                  : by_direction(finding,
                                 {"sends corrupt data", "receives corrupt data", "corrupts data"});
    default:
      return (finding.measured ? "is slow at times" : "fails at times") + when;
  }
}

std::string evidence_of(const Finding& finding, RateUnit unit) {
  std::vector<std::string> parts;
  if (finding.measured && finding.expected) {
    const double ratio = *finding.measured / *finding.expected;
    parts.push_back(
        finding.metric == Metric::latency
            ? fmt::format("{} us where {} us is expected ({:.1f} times)",
                          format_number(*finding.measured), format_number(*finding.expected), ratio)
            : fmt::format("{} where {} is expected ({:.0f}%)", format_rate(*finding.measured, unit),
                          format_rate(*finding.expected, unit), 100 * ratio));
  }
  if (!finding.evidence.empty()) parts.push_back(finding.evidence);
  if (finding.kind != FindingKind::pair && finding.pair_count > 0) {
    std::vector<std::string> pairs(finding.pair_count);
    for (std::size_t i = 0; i < finding.pairs.size(); ++i) {
      pairs[i] = fmt::format("{} to {}", finding.pairs[i].src, finding.pairs[i].dst);
    }
    parts.push_back(
        fmt::format("seen on {} ({})", count_of(finding.pair_count, "pair"), list_some(pairs, 2)));
  }
  if (finding.remeasured) parts.emplace_back("confirmed by measuring alone");
  return parts.empty() ? "the measurement did not complete."
                       : fmt::format("{}.", fmt::join(parts, "; "));
}

std::string next_step_of(const Finding& finding) {
  const std::string& first = finding.hosts.front();
  if (finding.symptom == Symptom::corrupt) {
    return fmt::format("Take {} out of service, and check memory (ECC), NIC and cable.",
                       list_some(finding.hosts));
  }
  const bool inside_a_host = finding.layer == Layer::gpu_local ||
                             (!finding.pairs.empty() && host_of(finding.pairs[0].src.view()) ==
                                                            host_of(finding.pairs[0].dst.view()));
  if (inside_a_host) {
    return fmt::format(
        fmt::runtime(finding.layer == Layer::gpu_local
                         ? "On {}, check nvidia-smi nvlink -s, nvidia-smi topo -m and PCIe ACS."
                         : "On {}, check the ranks' binding, other load and the memory modules."),
        first);
  }
  if (finding.kind == FindingKind::group) {
    return finding.is_whole_switch
               ? "Check that switch: its power, heat and firmware, and the speed of its ports."
               : "Check the speed, state and error counters of the uplinks of that switch.";
  }
  if (finding.kind == FindingKind::pair) {
    return finding.symptom == Symptom::unreachable
               ? "Check routes, firewall rules, MTU and partition keys between the two."
               : "Trace the route between the two, and check the ports on it for errors and speed.";
  }
  switch (finding.symptom) {
    case Symptom::unreachable:
      return fmt::format("Check that {} is up, and its link state, cable and firewall.", first);
    case Symptom::latency:
      return fmt::format("On {}, check other load, power saving and the transport that it uses.",
                         first);
    case Symptom::intermittent:
      return fmt::format(
          "Reseat or replace the cable and transceiver of {}, and watch its port for flaps.",
          first);
    default:
      return fmt::format("Drain {}; check its link speed, PCIe width, cable and switch port.",
                         first);
  }
}

}  // namespace

std::string summary_of(const Finding& finding) {
  return subject_of(finding) + " " + predicate_of(finding);
}

void put_in_words(Finding& finding, RateUnit unit) {
  if (finding.summary.empty()) finding.summary = summary_of(finding);
  if (finding.next_step.empty()) finding.next_step = next_step_of(finding);
  finding.evidence = evidence_of(finding, unit);
}

}  // namespace commgauge
