// Separates a slow host from the measurements of the network around it.
#include <algorithm>
#include <set>
#include <utility>

#include "analysis/link_matrix.hpp"
#include "commgauge/training.hpp"

namespace commgauge {
namespace {

bool slows_the_network(const Finding& finding) {
  return finding.symptom == Symptom::slow && finding.kind != FindingKind::pair &&
         (finding.layer == Layer::host_memory || finding.layer == Layer::gpu_network) &&
         finding.metric == Metric::bandwidth && finding.measured > 0 &&
         finding.expected > finding.measured;
}

void drop_measurements_with(const std::set<std::string, std::less<>>& slow, Results& results) {
  // A group of n nodes has a launch's first n hosts. If those are not listed, it may have any.
  std::vector<std::size_t> clean_hosts(results.provenance.size(), SIZE_MAX);
  const auto is_slow = [&](Label endpoint) { return slow.contains(host_of(endpoint.view())); };
  const auto limit_of = [&](const Record& record) -> std::size_t& {
    const auto run = static_cast<std::size_t>(record.run);
    if (run >= clean_hosts.size()) clean_hosts.resize(run + 1, SIZE_MAX);
    return clean_hosts[run];
  };
  for (const Record& record : results.records) {
    if (is_slow(record.src) || is_slow(record.dst)) limit_of(record) = 1;
  }
  for (std::size_t run = 0; run < results.provenance.size(); ++run) {
    const std::vector<std::string>& hosts = results.provenance[run].hosts;
    const auto first = std::ranges::find_if(hosts, [&](auto& host) { return slow.contains(host); });
    if (first != hosts.end()) clean_hosts[run] = static_cast<std::size_t>(first - hosts.begin());
  }
  std::erase_if(results.records, [&](const Record& record) {
    if (record.nodes == 1) return false;
    if (is_link(record)) return is_slow(record.src) || is_slow(record.dst);
    if (record.concurrent > 1) return limit_of(record) != SIZE_MAX;
    return std::cmp_greater(record.nodes.value_or(record.ranks), limit_of(record));
  });
}

}  // namespace

std::optional<NetworkFault> extract_fault(Results& results, std::vector<std::string>& warnings) {
  if (std::ranges::none_of(results.records, is_link)) return std::nullopt;
  std::optional<NetworkFault> worst;
  std::set<std::string, std::less<>> slow;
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
  if (worst) drop_measurements_with(slow, results);
  return worst;
}

}  // namespace commgauge
