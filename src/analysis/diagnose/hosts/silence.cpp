// Hosts that left no note when a run hung.
#include "analysis/diagnose/hosts/hosts.hpp"

namespace commgauge {
namespace {

bool is_down_already(const std::string& host, const std::vector<Fault>& faults) {
  return std::ranges::any_of(faults, [&](const Fault& fault) {
    return fault.kind != FindingKind::pair && !fault.measured &&
           std::ranges::count(fault.hosts, host) > 0;
  });
}

// Under MPI the notes go to a shared disk. On Gloo each goes over the network to rank 0, so a cut
// in that one path silences a host as its death would.
bool sends_notes_to_first_host(const Provenance& run) {
  return run.libraries.contains("gloo") ||
         (!run.ranks.empty() && run.ranks.front().libraries.contains("gloo"));
}

Fault fault_of_silence(const Provenance& run, const Names& silent) {
  Fault fault{.hosts = silent,
              .symptom = Symptom::unreachable,
              .pattern = pattern::WentSilent{},
              .signs = {sign::OthersWaited{}},
              .reach = static_cast<double>(run.hosts.size())};
  if (silent.size() > 1) {
    fault.kind = FindingKind::group;
    fault.pattern = pattern::SilentTogether{};
    fault.signs = {sign::Unheard{}};
    fault.alternative = alternative::EachHostStopped{};
    fault.blames_hosts = false;
  } else if (sends_notes_to_first_host(run) && !run.hosts.empty() &&
             run.hosts.front() != silent.front()) {
    fault.kind = FindingKind::pair;
    fault.hosts = {run.hosts.front(), silent.front()};
    fault.pattern = pattern::SilentOrCutOff{};
    fault.signs = {sign::Unheard{}};
    fault.alternative = alternative::HostOrPathToFirst{silent.front(), run.hosts.front()};
    fault.suspected_ends = silent;
  }
  fault.endpoints = fault.hosts;
  return fault;
}

}  // namespace

void examine_silence(const Provenance& run, std::vector<Fault>& faults) {
  // A rank that died was killed or crashed, which says nothing of its host's links.
  if (run.state == RunState::failed) return;
  Names silent = run.silent_hosts;
  std::erase_if(silent, [&](const std::string& host) { return is_down_already(host, faults); });
  if (silent.empty()) return;
  // Their partners waited for them, which is no fault of the path between the two.
  std::erase_if(faults, [&](const Fault& fault) {
    return fault.symptom == Symptom::unreachable && fault.kind == FindingKind::pair &&
           fact_in<pattern::SilentOrCutOff>(fault.pattern) == nullptr &&
           std::ranges::find_first_of(fault.hosts, silent) != fault.hosts.end();
  });
  faults.push_back(fault_of_silence(run, silent));
}

}  // namespace commgauge
