#include "analysis/diagnose/findings/merging.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace commgauge {
namespace {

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
