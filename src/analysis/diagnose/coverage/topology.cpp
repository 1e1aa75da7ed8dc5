// Holds the hosts that were measured against those of the topology.
#include <algorithm>

#include "analysis/diagnose/coverage/coverage.hpp"

namespace commgauge {

void cover_topology(const Results& results, const Topology& topology, const Hosts& hosts,
                    Assessment& assessment) {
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
  if (!unlisted.empty()) assessment.warnings.emplace_back(warning::NotInTopology{unlisted});
  const auto lists_its_hosts = [](const Provenance& run) { return !run.ranks.empty(); };
  const bool knows_the_job =
      !results.provenance.empty() && std::ranges::all_of(results.provenance, lists_its_hosts);
  std::vector<std::string> outside;
  std::vector<std::string> missing;
  for (const auto& [host, leaf] : topology) {
    if (Endpoint(host).host().view() == host && !known.contains(host))
      (knows_the_job || !leaves.contains(leaf) ? outside : missing).push_back(host);
  }
  for (auto* list : {&outside, &missing}) std::ranges::sort(*list, natural_less);
  if (!outside.empty()) {
    assessment.coverage.push_back(
        {subject::Named{outside}, CoverageStatus::absent, reason::OutsideTheJob{knows_the_job}});
  }
  if (missing.empty()) return;
  assessment.coverage.push_back(
      {subject::Named{missing}, CoverageStatus::untested, reason::OnMeasuredSwitch{}, missing});
}

}  // namespace commgauge
