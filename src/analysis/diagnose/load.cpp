// Holds the rate across switches, under load, against what the user requires.
#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/diagnose/expectation.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "commgauge/text.hpp"

namespace commgauge {
namespace {

constexpr const char* load_subject = "the rate across switches";

// The mean, since flows that collide share a link, and the median would hide what that costs.
std::optional<Tier> loaded_tier(const Results& results, const Topology& leaves,
                                const Diagnosis& diagnosis) {
  std::set<std::string_view> blamed;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.kind == FindingKind::host) blamed.insert(finding.hosts[0]);
  }
  std::map<Layer, std::vector<double>> layers;
  for (const Record& record : results.records) {
    const auto rate = record.phase == CheckPhase::loaded ? busbw_GBps(record) : std::nullopt;
    if (!rate) continue;
    const std::string_view src = host_of(record.src.view());
    const std::string_view dst = host_of(record.dst.view());
    const std::string* const from = switch_of(leaves, src);
    const std::string* const to = switch_of(leaves, dst);
    if (blamed.contains(src) || blamed.contains(dst) ||
        (from != nullptr && to != nullptr && *from == *to))
      continue;
    layers[record.memory == MemoryKind::host ? Layer::host_memory : Layer::gpu_network].push_back(
        *rate);
  }
  if (layers.empty()) return std::nullopt;
  const auto& [layer, rates] = *layers.rbegin();
  return Tier{layer, "across switches, under load", false, rates.size(),
              std::reduce(rates.begin(), rates.end()) / static_cast<double>(rates.size())};
}

}  // namespace

Topology switches_of(const Diagnosis& diagnosis, const DiagnoseOptions& options) {
  Topology leaves = options.topology;
  for (std::size_t i = 0; options.topology.empty() && i < diagnosis.switches.size(); ++i) {
    for (const std::string& endpoint : diagnosis.switches[i])
      leaves.emplace(host_of(endpoint), std::to_string(i));
  }
  return leaves;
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

  std::optional<Tier> tier = loaded_tier(results, switches_of(diagnosis, options), diagnosis);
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
  diagnosis.coverage.push_back(
      {load_subject, CoverageStatus::tested,
       fmt::format("Under load, a host gets {:.0f}% of the required {}.", 100 * rate / expected,
                   format_rate(expected, options.unit))});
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
