#include "analysis/history/later_tests.hpp"

#include <cmath>

#include "analysis/diagnose/decisions/blame.hpp"

namespace commgauge {
namespace {

// The hosts that a night cleared or blamed. Of a bad pair, it does not know which end is well.
std::set<std::string> decided_hosts(const Assessment& assessment) {
  const Decisions& decisions = assessment.decisions;
  std::set<std::string> hosts(decisions.cleared.begin(), decisions.cleared.end());
  for (const Fault& fault : assessment.faults) {
    for (const std::string& host : fault.hosts) hosts.erase(host);
  }
  for (const auto& blame : blame_for(decisions.excluded, assessment.faults))
    hosts.insert(blame.first);
  return hosts;
}

double best_tier_GBps(const Assessment& assessment, TestKind kind) {
  double best = 0;
  for (const Tier& tier : assessment.tiers) {
    if (tier.uses_nics() &&
        (tier.layer != Layer::host_memory) == (kind.path == TestKind::Path::gpu))
      best = std::max(best, tier.GBps.value_or(0));
  }
  return best;
}

// A fault that is slow at all times needs no soak to show it.
const cause::SoakEvents* events_in_soak(const Fault& fault) {
  if (fault.symptom == Symptom::slow && fault.remeasured) return nullptr;
  for (const Sign& one : fault.signs) {
    const auto* const of_host = std::get_if<HostSign>(&one);
    const auto* const of_cause = of_host ? std::get_if<sign::OfCause>(of_host) : nullptr;
    if (of_cause != nullptr && std::holds_alternative<cause::SoakEvents>(of_cause->cause))
      return &std::get<cause::SoakEvents>(of_cause->cause);
  }
  return nullptr;
}

// Time for about six of the events, but no more than the soak that saw them.
std::uint8_t soak_length_to_show(const cause::SoakEvents& events) {
  const auto count = static_cast<double>(events.series.count);
  return length_class(events.soak_s * std::min(0.9, 6 / count));
}

// Whether a test of this kind is what shows the fault.
bool can_show(TestKind kind, const Fault& fault) {
  using Aspect = TestKind::Aspect;
  if (fault.layer == Layer::hardware) return kind.aspect == Aspect::hardware;
  if (kind.aspect >= Aspect::hardware ||
      (kind.path == TestKind::Path::gpu) != (fault.layer != Layer::host_memory))
    return false;
  if (const cause::SoakEvents* const events = events_in_soak(fault))
    return kind.aspect == Aspect::soak && kind.length == soak_length_to_show(*events);
  if (fault.pairs.empty()) {
    const bool is_of_collectives =
        fault.layer == Layer::gpu_copies || fault.layer == Layer::gpu_collectives ||
        std::holds_alternative<pattern::SlowCollectives>(fault.pattern) ||
        std::holds_alternative<pattern::SlowerThanFleet>(fault.pattern);
    return !is_of_collectives || kind.aspect == Aspect::other;
  }
  if (fault.pairs[0].src.host() == fault.pairs[0].dst.host())
    return kind.aspect == Aspect::local_links;
  if (!fault.measured) return kind.aspect == Aspect::bandwidth || kind.aspect == Aspect::latency;
  return kind.aspect == (fault.metric == Metric::latency ? Aspect::latency : Aspect::bandwidth);
}

// Hosts that are all slow pass, since they have no faster peer. So a retest must beat the faulty
// rate by this factor. The whole cluster's speed varies between nights, so less is asked of it than
// of a few hosts: to be a quarter of the way to the healthy rate, or a tenth faster.
double gain_that_shows_a_repair(const Fault& fault, bool is_of_few_hosts) {
  if (fault.symptom != Symptom::slow || !(fault.measured > 0) || !(fault.expected > 0)) return 0;
  const double full_gain = fault.expected.value() / fault.measured.value();
  if (is_of_few_hosts) return std::sqrt(full_gain);
  return is_of_hosts(fault) ? std::min(1.1, std::pow(full_gain, 0.25)) : 0;
}

}  // namespace

void LaterTests::add(const JudgedNight& night) {
  const std::set<std::string> decided = decided_hosts(night.assessment);
  for (const auto& [part, evidence] : night.parts) {
    tried_.insert(part);
    const bool is_firm =
        evidence.is_measured && (evidence.has_two_peers || decided.contains(part.host.str()) ||
                                 (evidence.is_finished && !part.kind.is_of_links()));
    if (!is_firm && !evidence.is_finished) continue;
    retested_hosts_.insert(part.host.index());
    Retest& kept = retests_[part];
    if (std::pair(is_firm, night.hosts) > std::pair(kept.is_firm, kept.hosts))
      std::tie(kept.is_firm, kept.hosts) = std::pair(is_firm, night.hosts);
    kept.best_GBps = std::max(kept.best_GBps, best_tier_GBps(night.assessment, part.kind));
  }
}

void LaterTests::add_outlined(std::span<const TestedPart> parts,
                              std::span<const JudgedNight> nights) {
  for (const TestedPart& part : parts) {
    const auto is_real = [&](const JudgedNight& night) { return night.parts.contains(part); };
    const auto has_its_kind = [&](const JudgedNight& night) {
      const auto first = night.parts.find({part.host, {}, part.kind});
      return first != night.parts.end() && first->second.is_finished;
    };
    if (std::ranges::none_of(nights, is_real) && std::ranges::any_of(nights, has_its_kind))
      unreal_.insert(part);
  }
}

const LaterTests::Retest* LaterTests::retest_of(const TestedPart& part, std::size_t hosts) const {
  const auto found = retests_.find(part);
  return found != retests_.end() && (found->second.is_firm || found->second.hosts >= hosts)
             ? &found->second
             : nullptr;
}

bool LaterTests::lacks(const TestedPart& part, std::size_t hosts) const {
  if (part.kind.aspect == TestKind::Aspect::presence)
    return !retested_hosts_.contains(part.host.index());
  return retest_of(part, hosts) == nullptr && !unreal_.contains(part);
}

bool LaterTests::is_retested(Endpoint endpoint, const Fault& fault, const JudgedNight& night,
                             SlowRetests slow) const {
  const Label host = endpoint.host();
  bool has_test = false;
  for (auto at = night.parts.lower_bound({host, {}, {.aspect = TestKind::Aspect::bandwidth}});
       at != night.parts.end() && at->first.host == host; ++at) {
    const TestedPart& part = at->first;
    if (!can_show(part.kind, fault) ||
        (!endpoint.rail().empty() && part != part_of(endpoint, part.kind)))
      continue;
    has_test = true;
    const Retest* const retest = retest_of(part, night.hosts);
    if (retest == nullptr) continue;
    const double least_GBps = fault.measured.value_or(0) *
                              gain_that_shows_a_repair(fault, 2 * retest->hosts <= night.hosts);
    const bool is_no_faster = part.kind.aspect == TestKind::Aspect::bandwidth &&
                              retest->best_GBps > 0 && retest->best_GBps < least_GBps;
    if (!is_no_faster || slow == SlowRetests::counted) return true;
  }
  return !has_test && retested_hosts_.contains(host.index());
}

Names LaterTests::hosts_not_retested(const Fault& fault, const JudgedNight& night,
                                     SlowRetests slow) const {
  Names hosts = fault.hosts.empty() ? night.assessment.decisions.all_hosts() : fault.hosts;
  std::multimap<std::string, Endpoint> endpoints;
  for (const Endpoint endpoint : fault.endpoints)
    endpoints.emplace(endpoint.host().str(), endpoint);
  std::erase_if(hosts, [&](const std::string& host) {
    const auto [first, last] = endpoints.equal_range(host);
    if (first == last) return is_retested(host, fault, night, slow);
    return std::all_of(first, last, [&](const auto& entry) {
      return is_retested(entry.second, fault, night, slow);
    });
  });
  return hosts;
}

}  // namespace commgauge
