// Separates a slow host from the measurements of the network around it.
#include <algorithm>
#include <set>

#include "analysis/matrix/link_matrix.hpp"
#include "commgauge/diagnosis.hpp"
#include "commgauge/training.hpp"

namespace commgauge {
namespace {

using SlowHosts = std::set<std::string, std::less<>>;

constexpr std::size_t nowhere = SIZE_MAX;

bool slows_the_network(const Finding& finding) {
  return finding.symptom == Symptom::slow && finding.kind != FindingKind::pair &&
         finding.is_constant && finding.pair_count > 0 &&
         (finding.layer == Layer::host_memory || finding.layer == Layer::gpu_network) &&
         finding.metric == Metric::bandwidth && finding.measured > 0 &&
         finding.expected > finding.measured;
}

// For each launch, how many of its hosts come before the first of these.
std::map<int, std::size_t> places_of(const SlowHosts& hosts, const Results& results) {
  std::map<int, std::size_t> places;
  for (std::size_t run = 0; run < results.provenance.size(); ++run) {
    const std::vector<std::string>& all = results.provenance[run].hosts;
    const auto first = std::ranges::find_if(all, [&](auto& host) { return hosts.contains(host); });
    if (first != all.end())
      places[static_cast<int>(run)] = static_cast<std::size_t>(first - all.begin());
  }
  return places;
}

void take_out(NetworkFault& worst, const SlowHosts& slow, Results& results) {
  const auto touches = [&](const Record& link) {
    return slow.contains(host_of(link.src.view())) || slow.contains(host_of(link.dst.view()));
  };
  // Groups have a launch's first hosts. If those are not listed, they may have any.
  std::map<int, std::size_t> any = places_of(slow, results);
  for (const Record& record : results.records) {
    if (touches(record)) any.try_emplace(record.run, 0);
  }
  // A switch slows only the groups that reach beyond it, and which those were is not known.
  const auto pacing =
      places_of(worst.hosts.size() == 1 ? SlowHosts{worst.hosts[0]} : SlowHosts{}, results);
  const auto reaches = [](const Record& record, const std::map<int, std::size_t>& places) {
    const auto found = places.find(record.run);
    return static_cast<std::size_t>(record.nodes.value_or(record.ranks)) *
               static_cast<std::size_t>(record.concurrent.value_or(1)) >
           (found == places.end() ? nowhere : found->second);
  };
  std::erase_if(results.records, [&](const Record& record) {
    if (record.nodes == 1) return false;
    return is_link(record) ? touches(record) : reaches(record, any) && !reaches(record, pacing);
  });
  // In the time that the slow host allowed, a healthy one would have moved more.
  for (Record& record : results.records) {
    if (record.nodes == 1 || is_link(record) || !reaches(record, pacing)) continue;
    worst.is_measured = true;
    record.bytes =
        static_cast<Bytes>(std::min(static_cast<double>(record.bytes) / worst.share, 1e18));
  }
}

}  // namespace

std::optional<NetworkFault> extract_fault(Results& results, std::vector<std::string>& warnings) {
  if (std::ranges::none_of(results.records, is_link)) return std::nullopt;
  std::optional<NetworkFault> worst;
  SlowHosts slow;
  std::size_t others = 0;
  for (const Finding& finding : diagnose(results).findings) {
    if (!slows_the_network(finding)) {
      if (++others <= 3) warnings.push_back("this fault is not priced: " + finding.summary);
      continue;
    }
    slow.insert(finding.hosts.begin(), finding.hosts.end());
    const double share = finding.measured.value() / finding.expected.value();
    if (!worst || share < worst->share) worst = {finding.hosts, share, finding.summary};
  }
  if (worst) take_out(*worst, slow, results);
  return worst;
}

}  // namespace commgauge
