#include "analysis/diagnose/slow_cluster.hpp"

#include <algorithm>

#include "analysis/matrix/thresholds.hpp"

namespace commgauge {
namespace {

// Under this share of the line rate, even a link that trained at half its speed limits nothing.
constexpr double no_link_is_the_limit = 0.5;
// What limits then is a core, a copy or a setting. Those differ between sound hosts, but not by
// three times.
constexpr double least_share_of_sound_host = 1.0 / 3;

// The share of the others' rate down to which a host is excused, if they reach this share of the
// line rate. Nearer to it, what takes so much from all may take as much again from one.
double excused_down_to(double share_of_line_rate) {
  return share_of_line_rate < no_link_is_the_limit ? least_share_of_sound_host : share_of_line_rate;
}

bool is_of_slow_cluster(const Fault& fault) {
  return fact_in<pattern::BelowLineRate>(fault.pattern) != nullptr ||
         fact_in<pattern::BelowPortRate>(fault.pattern) != nullptr;
}

bool blames_rate_between_hosts(const Fault& fault) {
  return fault.blames_hosts && fault.metric == Metric::bandwidth && fault.measured &&
         fault.expected &&
         (fault.symptom == Symptom::slow || fault.symptom == Symptom::intermittent) &&
         !fault.pairs.empty() && fault.pairs[0].src.host() != fault.pairs[0].dst.host();
}

PairTest test_behind(const Fault& fault) {
  for (const Sign& one : fault.signs) {
    if (const auto* const in_test = fact_in<sign::InTest>(one)) return in_test->test;
  }
  return {};
}

// What the fault was held against, as a share of the line rate. Each test and layer has its own:
// one that fills the links does tell of them, whatever another lacks.
std::optional<double> share_of_its_peers(const Fault& fault, const std::vector<Tier>& tiers,
                                         double line_GBps) {
  const PairTest test = test_behind(fault);
  std::optional<double> best;
  for (const Tier& tier : tiers) {
    if (tier.local || !tier.GBps || tier.layer != fault.layer ||
        (test.is_plain() ? !tier.test.is_plain() : tier.test != test))
      continue;
    const double share = tier.share_of_expected.value_or(*tier.GBps / line_GBps) *
                         std::max(fault.expected.value_or(0) / *tier.GBps, 1.0);
    best = std::max(best.value_or(0), share);
  }
  return best;
}

}  // namespace

void excuse_hosts_of_slow_cluster(Assessment& assessment) {
  Hosts concerned;
  double line_GBps = 0;
  double cluster_share = 1;
  for (const Fault& fault : assessment.faults) {
    if (!is_of_slow_cluster(fault)) continue;
    concerned.insert(fault.hosts.begin(), fault.hosts.end());
    line_GBps = fault.expected.value();
    cluster_share = std::min(cluster_share, fault.measured.value() / line_GBps);
  }
  if (concerned.empty()) return;

  Hosts excused;
  double worst = 1;
  std::erase_if(assessment.faults, [&](const Fault& fault) {
    const auto is_concerned = [&](const std::string& host) { return concerned.contains(host); };
    if (!blames_rate_between_hosts(fault) || !std::ranges::all_of(fault.hosts, is_concerned))
      return false;
    const auto peers = share_of_its_peers(fault, assessment.tiers, line_GBps);
    const double share = fault.measured.value() / fault.expected.value();
    if (!peers || *peers >= thresholds.expected.below.share() || share <= excused_down_to(*peers))
      return false;
    excused.insert(fault.hosts.begin(), fault.hosts.end());
    worst = std::min(worst, share);
    return true;
  });
  if (!excused.empty()) {
    assessment.warnings.emplace_back(
        warning::SlowerInSlowCluster{{excused.begin(), excused.end()}, worst});
  }
  for (auto* const loss : {&assessment.sensitivity.endpoint, &assessment.sensitivity.pair}) {
    if (*loss) *loss = std::max(**loss, 1 - excused_down_to(cluster_share));
  }
}

}  // namespace commgauge
