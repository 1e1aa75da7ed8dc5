#include "analysis/step/fault.hpp"

#include <algorithm>
#include <set>

#include "analysis/diagnose/assess.hpp"

namespace commgauge {
namespace {

using SlowHosts = std::set<std::string, std::less<>>;

constexpr std::size_t nowhere = SIZE_MAX;
constexpr std::size_t most_unpriced_faults = 3;

bool slows_the_network(const Fault& fault) {
  return fault.is_constant && fault.symptom == Symptom::slow && fault.kind != FindingKind::pair &&
         fault.pair_count > 0 &&
         (fault.layer == Layer::host_memory || fault.layer == Layer::gpu_network) &&
         fault.metric == Metric::bandwidth && fault.measured > 0 && fault.expected > fault.measured;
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
    return slow.contains(link.src.host().view()) || slow.contains(link.dst.host().view());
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
               static_cast<std::size_t>(record.method->concurrent.value_or(1)) >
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

SeparatedFaults separate_faults(Results& results) {
  if (std::ranges::none_of(results.records, is_link)) return {};
  SeparatedFaults faults;
  SlowHosts slow;
  for (const Fault& fault : assess(results).faults) {
    if (!slows_the_network(fault)) {
      if (faults.unpriced.size() < most_unpriced_faults) faults.unpriced.push_back(fault);
      continue;
    }
    slow.insert(fault.hosts.begin(), fault.hosts.end());
    const double share = fault.measured.value() / fault.expected.value();
    if (faults.price && share >= faults.price->share) continue;
    faults.price = {fault.hosts, share};
    faults.priced = fault;
  }
  if (faults.price) take_out(*faults.price, slow, results);
  return faults;
}

}  // namespace commgauge
