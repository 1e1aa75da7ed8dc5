// Holds the rate across switches, under load, against what the user requires.
#include <algorithm>
#include <set>

#include "analysis/diagnose/expectation.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr const char* load_subject = "the rate across switches";

// The slowest of the highest layer.
std::optional<Tier> loaded_tier(const Results& results) {
  std::optional<Tier> tier;
  for (const Record& record : results.records) {
    const auto rate = record.phase == CheckPhase::loaded ? algbw_GBps(record) : std::nullopt;
    if (!rate) continue;
    const Layer layer = record.memory == MemoryKind::host ? Layer::host_memory : Layer::gpu_network;
    if (tier && (layer < tier->layer || (layer == tier->layer && rate >= tier->GBps))) continue;
    tier = {layer, "across switches, the slowest under load", false,
            static_cast<std::size_t>(record.ranks / 2), rate};
  }
  return tier;
}

}  // namespace

std::vector<std::string> hosts_by_switch(const Diagnosis& diagnosis,
                                         const DiagnoseOptions& options) {
  Topology leaves = options.topology;
  for (std::size_t i = 0; options.topology.empty() && i < diagnosis.switches.size(); ++i) {
    for (const std::string& endpoint : diagnosis.switches[i])
      leaves.emplace(host_of(endpoint), std::to_string(i));
  }
  std::vector<std::string> hosts;
  for (const auto* list :
       {&diagnosis.healthy_hosts, &diagnosis.uncleared_hosts, &diagnosis.excluded_hosts})
    hosts.insert(hosts.end(), list->begin(), list->end());
  for (const Finding& finding : diagnosis.findings) {
    if (finding.kind == FindingKind::host) std::erase(hosts, finding.hosts[0]);
  }
  const auto leaf_of = [&](const std::string& host) {
    const std::string* const leaf = switch_of(leaves, host);
    return leaf == nullptr ? std::string_view() : *leaf;
  };
  std::ranges::sort(hosts, natural_less);
  std::ranges::stable_sort(hosts, natural_less, leaf_of);
  const bool none_cross = !hosts.empty() && !leaf_of(hosts.front()).empty() &&
                          leaf_of(hosts.front()) == leaf_of(hosts.back());
  return none_cross ? std::vector<std::string>() : hosts;
}

void examine_load(const Results& results, const DiagnoseOptions& options,
                  const std::vector<std::string>& hosts, Diagnosis& diagnosis) {
  if (!options.expected_across_GBps) return;
  const double expected = *options.expected_across_GBps;
  const double needed = expected * thresholds.expected.below.share();
  std::set<std::string> used;
  for (const std::string& host : hosts) {
    const std::string* const leaf = switch_of(options.topology, host);
    used.insert(leaf == nullptr ? "" : *leaf);
  }
  if (used.size() == 1 && !used.contains("")) {
    return diagnosis.coverage.push_back(
        {load_subject, CoverageStatus::absent, "The hosts all lie on one switch."});
  }

  std::optional<Tier> tier = loaded_tier(results);
  if (tier) {
    if (options.expected_GBps)
      tier->share_of_expected = tier->GBps.value() / *options.expected_GBps;
    diagnosis.tiers.push_back(*tier);
  } else {
    // What falls short under a lighter load does so under a full one too.
    const auto lighter = std::ranges::find_if(diagnosis.tiers, [&](const Tier& one) {
      return (one.name == "across switches" || one.name == "across hosts") && one.GBps &&
             *one.GBps < needed;
    });
    if (lighter == diagnosis.tiers.end()) {
      return diagnosis.coverage.push_back(
          {load_subject, CoverageStatus::untested,
           "The hosts never all sent across the switches at once; check --expect-across does that.",
           hosts});
    }
    tier = *lighter;
  }
  const double rate = tier->GBps.value();
  const bool knows_switches = !options.topology.empty() || !diagnosis.switches.empty();
  diagnosis.coverage.push_back(
      {load_subject, knows_switches ? CoverageStatus::tested : CoverageStatus::partial,
       fmt::format("Under load, the slowest host gets {:.0f}% of the required {}.{}",
                   100 * rate / expected, format_rate(expected, options.unit),
                   knows_switches ? ""
                                  : " No switches show, so the first half of the hosts sent to the "
                                    "second; give --topology to be sure that they crossed.")});
  if (rate >= needed) return;
  diagnosis.findings.push_back(
      {.kind = FindingKind::group,
       .hosts = hosts,
       .endpoints = hosts,
       .layer = tier->layer,
       .measured = rate,
       .expected = expected,
       .summary = "The fabric carries less across its switches than is required",
       .next_step =
           "Check the number, speed and state of the uplinks, and how flows are spread over them.",
       .reach = static_cast<double>(tier->pairs) * (1 - rate / expected),
       .blames_hosts = false});
}

}  // namespace commgauge
