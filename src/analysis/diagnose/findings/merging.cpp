#include "analysis/diagnose/findings/merging.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace commgauge {
namespace {

void absorb(Finding& whole, const Finding& part) {
  for (const std::string& host : part.hosts) {
    if (whole.hosts.back() != host) whole.hosts.push_back(host);
  }
  whole.endpoints.insert(whole.endpoints.end(), part.endpoints.begin(), part.endpoints.end());
  whole.pair_count += part.pair_count;
  whole.reach += part.reach;
  whole.remeasured = whole.remeasured && part.remeasured;
  if (whole.direction != part.direction) whole.direction = Direction::both;
}

// Merges the host findings of each family in which every endpoint has the same symptom.
template <class FamilyOf>
void merge_families(MatrixDiagnosis& diagnosis, FindingKind merged_kind, FamilyOf family_of_host) {
  std::map<std::string, std::size_t> sizes;
  for (const Label host : diagnosis.matrix.hosts) ++sizes[family_of_host(host.view())];
  std::map<std::tuple<std::string, Symptom, Layer>, std::vector<Finding>> families;
  std::vector<Finding> findings;
  for (Finding& finding : diagnosis.findings) {
    if (finding.kind != FindingKind::host) {
      findings.push_back(std::move(finding));
      continue;
    }
    families[{family_of_host(finding.hosts[0]), finding.symptom, finding.layer}].push_back(
        std::move(finding));
  }
  for (auto& [key, members] : families) {
    std::ranges::sort(members, {}, &Finding::endpoints);
    std::set<std::string> endpoints;
    for (const Finding& member : members)
      endpoints.insert(member.endpoints.begin(), member.endpoints.end());
    const std::string& family = std::get<0>(key);
    const bool several =
        merged_kind == FindingKind::host || members.front().hosts != members.back().hosts;
    if (!family.empty() && several && members.size() > 1 && endpoints.size() == sizes[family]) {
      for (std::size_t i = 1; i < members.size(); ++i) absorb(members[0], members[i]);
      members.resize(1);
      members[0].kind = merged_kind;
    }
    std::ranges::move(members, std::back_inserter(findings));
  }
  diagnosis.findings = std::move(findings);
}

// Corrupt data, then whatever failed outright, then whatever is slow.
int gravity(const Finding& finding) {
  return finding.symptom == Symptom::corrupt ? 2 : finding.measured ? 0 : 1;
}

double depth(const Finding& finding) {
  return std::abs(std::log(finding.measured.value_or(1) / finding.expected.value_or(1))) *
         (finding.metric == Metric::latency ? 0.25 : 1);
}

bool covers(const Finding& earlier, const Finding& later) {
  // Each of these has a cause of its own.
  const auto is_explained = [](const Finding& finding) {
    return !finding.device.empty() || finding.symptom == Symptom::hardware ||
           finding.symptom == Symptom::transport;
  };
  if (is_explained(earlier) || is_explained(later)) return false;
  if (earlier.layer == later.layer) return earlier.endpoints == later.endpoints;
  return earlier.endpoints == later.endpoints || earlier.endpoints == earlier.hosts;
}

}  // namespace

void merge_siblings(MatrixDiagnosis& diagnosis) {
  merge_families(diagnosis, FindingKind::host,
                 [](std::string_view host) { return std::string(host); });
  const Topology& topology = diagnosis.options.topology;
  if (topology.empty()) return;
  merge_families(diagnosis, FindingKind::group, [&](std::string_view host) {
    const std::string* const name = switch_of(topology, host);
    return name == nullptr ? "" : *name;
  });
}

void merge_and_rank(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair{finding.layer, -depth(finding)};
  });
  std::vector<Finding> kept;
  std::map<std::tuple<FindingKind, std::set<std::string>, int>, std::vector<std::size_t>> places;
  for (Finding& finding : findings) {
    auto& earlier =
        places[{finding.kind, {finding.hosts.begin(), finding.hosts.end()}, gravity(finding)}];
    const auto same = std::ranges::find_if(earlier, [&](std::size_t i) {
      // Latency is a round trip, so its direction says nothing.
      const bool same_way = kept[i].direction == finding.direction ||
                            kept[i].direction == Direction::both ||
                            kept[i].metric != finding.metric;
      return same_way && covers(kept[i], finding);
    });
    if (same == earlier.end()) {
      earlier.push_back(kept.size());
      kept.push_back(std::move(finding));
      continue;
    }
    Finding& first = kept[*same];
    const std::string also =
        first.layer != finding.layer ? fmt::format("it also shows in {}", name_of(finding.layer))
        : first.metric != finding.metric ? fmt::format("{} suffers too", name_of(finding.metric))
                                         : "";
    if (first.evidence.find(also) == std::string::npos)
      first.evidence += (first.evidence.empty() ? "" : "; ") + also;
  }
  findings = std::move(kept);
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::pair{gravity(finding), finding.reach};
  });
}

}  // namespace commgauge
