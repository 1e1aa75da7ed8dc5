// Holds the rate across switches, under load, against what the user requires.
#include <algorithm>
#include <set>

#include "analysis/diagnose/assess.hpp"
#include "analysis/diagnose/expectation.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// The slowest of the highest layer.
std::optional<Tier> loaded_tier(const Results& results) {
  std::optional<Tier> tier;
  for (const Record& record : results.records) {
    const auto rate = record.phase == CheckPhase::loaded ? algbw_GBps(record) : std::nullopt;
    if (!rate) continue;
    const Layer layer = record.memory == MemoryKind::host ? Layer::host_memory : Layer::gpu_network;
    if (tier && (layer < tier->layer || (layer == tier->layer && rate >= tier->GBps))) continue;
    tier = {layer, TierKind::across_switches_loaded, false,
            static_cast<std::size_t>(record.ranks / 2), rate};
  }
  return tier;
}

bool crosses_switches(const Tier& tier) {
  return (tier.kind == TierKind::across_switches || tier.kind == TierKind::across_hosts) &&
         tier.test.op == Operation::bandwidth && tier.GBps;
}

// What falls short under a lighter load does so under a full one too. A labelled test may be slow
// by its nature, so the plain test and any faster one of its layer overrule it.
std::optional<Tier> short_without_load(const std::vector<Tier>& tiers, double needed) {
  for (const Tier& tier : tiers) {
    const auto overrules = [&](const Tier& other) {
      return crosses_switches(other) && other.layer == tier.layer && other.test != tier.test &&
             !tier.test.is_plain() && (other.test.is_plain() || other.GBps > tier.GBps);
    };
    if (crosses_switches(tier) && tier.GBps < needed && std::ranges::none_of(tiers, overrules))
      return tier;
  }
  return std::nullopt;
}

void describe_load(Tier loaded, const DiagnoseOptions& options, Assessment& assessment) {
  const double rate = loaded.GBps.value();
  if (options.expected_GBps) loaded.share_of_expected = rate / *options.expected_GBps;
  const auto nearest = std::ranges::find_if(assessment.tiers, [&](const Tier& tier) {
    return tier.layer == loaded.layer && !tier.local && tier.test.is_plain() && tier.GBps;
  });
  for (Property& property : assessment.properties) {
    auto* const across = std::get_if<property::SlowerAcrossSwitches>(&property.fact);
    if (across != nullptr && nearest != assessment.tiers.end())
      across->share_under_load = rate / nearest->GBps.value();
  }
  assessment.tiers.push_back(loaded);
}

}  // namespace

std::vector<std::string> hosts_by_switch(const Assessment& assessment,
                                         const DiagnoseOptions& options) {
  Topology leaves = options.topology;
  for (std::size_t i = 0; options.topology.empty() && i < assessment.switches.size(); ++i) {
    for (const Endpoint endpoint : assessment.switches[i])
      leaves.emplace(endpoint.host().view(), std::to_string(i));
  }
  Names hosts = assessment.decisions.all_hosts();
  for (const Fault& fault : assessment.faults) {
    if (fault.kind == FindingKind::host) std::erase(hosts, fault.hosts[0]);
  }
  const auto leaf_of = [&](const std::string& host) {
    const std::string* const leaf = switch_of(leaves, host);
    return leaf == nullptr ? std::string_view() : *leaf;
  };
  std::ranges::stable_sort(hosts, natural_less, leaf_of);
  const bool none_cross = !hosts.empty() && !leaf_of(hosts.front()).empty() &&
                          leaf_of(hosts.front()) == leaf_of(hosts.back());
  return none_cross ? std::vector<std::string>() : hosts;
}

void examine_load(const Results& results, const DiagnoseOptions& options,
                  const std::vector<std::string>& hosts, Assessment& assessment) {
  std::optional<Tier> tier = loaded_tier(results);
  if (tier) describe_load(*tier, options, assessment);
  if (!options.expected_across_GBps) return;
  const double expected = *options.expected_across_GBps;
  const double needed = expected * thresholds.expected.below.share();
  std::set<std::string> used;
  for (const std::string& host : hosts) {
    const std::string* const leaf = switch_of(options.topology, host);
    used.insert(leaf == nullptr ? "" : *leaf);
  }
  if (used.size() == 1 && !used.contains("")) {
    return assessment.coverage.push_back(
        {subject::RateAcrossSwitches{}, CoverageStatus::absent, reason::OneSwitch{}});
  }

  const bool was_loaded = tier.has_value();
  if (!was_loaded) {
    tier = short_without_load(assessment.tiers, needed);
    if (!tier) {
      return assessment.coverage.push_back(
          {subject::RateAcrossSwitches{}, CoverageStatus::untested, reason::NeverLoaded{}, hosts});
    }
  }
  const double rate = tier->GBps.value();
  const bool knows_switches = !options.topology.empty() || !assessment.switches.empty();
  const Reason reached =
      was_loaded ? Reason(reason::RateUnderLoad{rate / expected, expected, knows_switches})
                 : reason::RateWithoutLoad{rate / expected, expected,
                                           tier->kind == TierKind::across_switches};
  assessment.coverage.push_back({subject::RateAcrossSwitches{},
                                 knows_switches ? CoverageStatus::tested : CoverageStatus::partial,
                                 reached});
  if (rate >= needed) return;
  assessment.faults.push_back({.kind = FindingKind::group,
                               .hosts = hosts,
                               .endpoints = hosts,
                               .layer = tier->layer,
                               .measured = rate,
                               .expected = expected,
                               .pattern = pattern::WeakAcrossSwitches{},
                               .reach = static_cast<double>(tier->pairs) * (1 - rate / expected),
                               .blames_hosts = false});
}

}  // namespace commgauge
