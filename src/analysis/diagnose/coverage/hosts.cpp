// Which hosts a verdict clears, and which it tells the user to leave out.
#include <algorithm>

#include "analysis/diagnose/coverage/coverage.hpp"

namespace commgauge {
namespace {

// If the path is at fault, one end of a bad pair is enough to leave out: the one that is in more
// of them.
Hosts hosts_to_exclude(const std::vector<Finding>& findings, const Hosts& measured) {
  Hosts excluded;
  std::map<std::string, std::size_t> bad_pairs;
  for (const Finding& finding : findings) {
    if (!finding.blames_hosts) continue;
    if (finding.kind == FindingKind::pair) {
      for (const std::string& host : finding.hosts) ++bad_pairs[host];
      excluded.insert(finding.suspected_ends.begin(), finding.suspected_ends.end());
    } else {
      excluded.insert(finding.hosts.begin(), finding.hosts.end());
    }
  }
  for (const Finding& finding : findings) {
    const std::vector<std::string>& ends = finding.hosts;
    if (finding.kind != FindingKind::pair || !finding.blames_hosts || excluded.contains(ends[0]) ||
        excluded.contains(ends[1]))
      continue;
    const auto badness = [&](const std::string& host) {
      return std::pair{!measured.contains(host), bad_pairs[host]};
    };
    excluded.insert(badness(ends[0]) > badness(ends[1]) ? ends[0] : ends[1]);
  }
  return excluded;
}

}  // namespace

void cover_topology(const Results& results, const Topology& topology, const Hosts& hosts,
                    Diagnosis& diagnosis) {
  if (topology.empty()) return;
  std::set<std::string_view> known;
  std::set<std::string_view> leaves;
  std::vector<std::string> unlisted;
  for (const std::string_view host : hosts) {
    known.insert({host, host.substr(0, host.find('.'))});
    const std::string* const leaf = switch_of(topology, host);
    if (leaf == nullptr) unlisted.emplace_back(host);
    if (leaf != nullptr) leaves.insert(*leaf);
  }
  if (!unlisted.empty()) {
    diagnosis.warnings.push_back(
        fmt::format("The topology does not list {}, so the switches were learnt from the data.",
                    list_some(unlisted)));
  }
  const auto lists_its_hosts = [](const Provenance& run) { return !run.ranks.empty(); };
  const bool knows_the_job =
      !results.provenance.empty() && std::ranges::all_of(results.provenance, lists_its_hosts);
  std::vector<std::string> outside;
  std::vector<std::string> missing;
  for (const auto& [host, leaf] : topology) {
    if (host_of(host) == host && !known.contains(host))
      (knows_the_job || !leaves.contains(leaf) ? outside : missing).push_back(host);
  }
  for (auto* list : {&outside, &missing}) std::ranges::sort(*list, natural_less);
  if (!outside.empty()) {
    diagnosis.coverage.push_back(
        {list_some(outside), CoverageStatus::absent,
         knows_the_job ? "They are in the topology, but were outside the job."
                       : "They are in the topology, on switches that no pair touches."});
  }
  if (missing.empty()) return;
  diagnosis.coverage.push_back(
      {list_some(missing), CoverageStatus::untested,
       fmt::format("No pair covers {}, though the topology has {} on a switch that was measured.",
                   list_some(missing), missing.size() == 1 ? "it" : "them"),
       missing});
}

void sort_hosts(const Hosts& hosts, const Hosts& measured, Diagnosis& diagnosis) {
  const Hosts excluded = hosts_to_exclude(diagnosis.findings, measured);
  Hosts in_doubt;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.blames_hosts) continue;
    const Hosts& concerned =
        finding.hosts.empty() ? hosts : Hosts(finding.hosts.begin(), finding.hosts.end());
    in_doubt.insert(concerned.begin(), concerned.end());
  }
  for (const Coverage& entry : diagnosis.coverage) {
    if (entry.status == CoverageStatus::untested)
      in_doubt.insert(entry.hosts.begin(), entry.hosts.end());
  }
  diagnosis.excluded_hosts.assign(excluded.begin(), excluded.end());
  for (const std::string& host : hosts) {
    if (excluded.contains(host)) continue;
    const bool is_cleared = measured.contains(host) && !in_doubt.contains(host);
    (is_cleared ? diagnosis.healthy_hosts : diagnosis.uncleared_hosts).push_back(host);
  }
}

}  // namespace commgauge
