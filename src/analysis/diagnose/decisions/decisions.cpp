#include "analysis/diagnose/decisions/decisions.hpp"

#include <map>

namespace commgauge {
namespace {

// If the path is at fault, one end of a bad pair is enough to leave out: the one that is in more
// of them.
Hosts hosts_to_exclude(const std::vector<Fault>& faults, const Hosts& measured) {
  Hosts excluded;
  std::map<std::string, std::size_t> bad_pairs;
  for (const Fault& fault : faults) {
    if (!fault.blames_hosts) continue;
    if (fault.kind == FindingKind::pair) {
      for (const std::string& host : fault.hosts) ++bad_pairs[host];
      excluded.insert(fault.suspected_ends.begin(), fault.suspected_ends.end());
    } else {
      excluded.insert(fault.hosts.begin(), fault.hosts.end());
    }
  }
  for (const Fault& fault : faults) {
    const std::vector<std::string>& ends = fault.hosts;
    if (fault.kind != FindingKind::pair || !fault.blames_hosts || excluded.contains(ends[0]) ||
        excluded.contains(ends[1]))
      continue;
    const auto badness = [&](const std::string& host) {
      return std::pair{!measured.contains(host), bad_pairs[host]};
    };
    excluded.insert(badness(ends[0]) > badness(ends[1]) ? ends[0] : ends[1]);
  }
  return excluded;
}

// A fault that blames no host, and whatever is untested, keep their hosts from being cleared.
Hosts hosts_not_to_clear(const Hosts& hosts, const Assessment& assessment) {
  Hosts concerned;
  for (const Fault& fault : assessment.faults) {
    if (fault.blames_hosts) continue;
    if (fault.hosts.empty()) return hosts;
    concerned.insert(fault.hosts.begin(), fault.hosts.end());
  }
  for (const CoverageItem& item : assessment.coverage) {
    if (item.status == CoverageStatus::untested)
      concerned.insert(item.hosts.begin(), item.hosts.end());
  }
  return concerned;
}

Action action_on(const Fault& fault) {
  if (fault.kind != FindingKind::host || fault.hosts.size() != 1) return Action::look_further;
  if (fault.alternative)
    return fault.blames_hosts || fault.may_be_the_fabric() ? Action::confirm_first
                                                           : Action::look_further;
  return fault.blames_hosts ? Action::drain : Action::look_further;
}

}  // namespace

void decide(const Hosts& hosts, const Hosts& measured, Assessment& assessment) {
  Decisions& decisions = assessment.decisions;
  decisions.verdict = !assessment.faults.empty()          ? Verdict::fail
                      : earns_a_pass(assessment.coverage) ? Verdict::pass
                                                          : Verdict::unknown;
  for (Fault& fault : assessment.faults) {
    // Leaving hosts out mends no switch.
    const bool is_of_a_switch =
        fault.kind == FindingKind::group && fault.pair_count > 0 && !fault.cause;
    if (is_of_a_switch || fault.may_be_the_fabric()) fault.blames_hosts = false;
    fault.action = action_on(fault);
  }
  const Hosts excluded = hosts_to_exclude(assessment.faults, measured);
  const Hosts concerned = hosts_not_to_clear(hosts, assessment);
  decisions.excluded.assign(excluded.begin(), excluded.end());
  for (const std::string& host : hosts) {
    if (excluded.contains(host)) continue;
    const bool is_cleared = measured.contains(host) && !concerned.contains(host);
    (is_cleared ? decisions.cleared : decisions.uncleared).push_back(host);
  }
}

}  // namespace commgauge
