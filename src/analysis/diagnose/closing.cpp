// Holds each link after the collectives against itself before them.
#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/faults/culprits.hpp"
#include "analysis/matrix/thresholds.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// The round itself, and twice more alone.
constexpr int looks_to_confirm = 3;

struct LastLooks {
  double before_GBps = 0;
  double best_GBps = 0;
  int count = 0;
};

// Of several launches, the one in which the link fell most.
LastLooks last_looks_at(const Link& link) {
  if (!link.has_more_records()) return {};
  std::map<int, std::pair<std::vector<double>, LastLooks>> runs;
  for (const Record* record : link.records) {
    auto& [befores, looks] = runs[record->run];
    const double rate = record->op == Operation::bandwidth ? busbw_GBps(*record).value_or(0) : 0;
    if (rate > 0 && !is_recheck(*record) && !record->phase) befores.push_back(rate);
    if (rate > 0 && record->phase == CheckPhase::closing)
      looks = {0, std::max(looks.best_GBps, rate), looks.count + 1};
  }
  LastLooks worst;
  for (auto& [run, readings] : runs) {
    auto& [befores, looks] = readings;
    if (befores.empty() || looks.count == 0) continue;
    looks.before_GBps = median(befores);
    if (worst.count == 0 ||
        looks.best_GBps / looks.before_GBps < worst.best_GBps / worst.before_GBps)
      worst = looks;
  }
  return worst;
}

bool is_confirmed(const Observation& observation) {
  return last_looks_at(*observation.link).count >= looks_to_confirm;
}

// It is a look at endpoints, and a few pairs of each are enough.
void cover_closing(const MatrixDiagnosis& diagnosis, const Observations& observations) {
  const LinkMatrix& matrix = diagnosis.matrix;
  std::set<std::pair<std::size_t, Direction>> unseen;
  for (const Link& link : matrix.links) {
    if (link.reading(Metric::bandwidth).first > 0 && !matrix.is_local(link))
      unseen.insert({{link.src, Direction::send}, {link.dst, Direction::receive}});
  }
  for (const Observation& one : observations) {
    unseen.erase({one.link->src, Direction::send});
    unseen.erase({one.link->dst, Direction::receive});
  }
  std::vector<std::size_t> endpoints;
  for (const auto& end : unseen) endpoints.push_back(end.first);
  LinkSet links = diagnosis.links(false);
  links.is_after_collectives = true;
  diagnosis.whole.coverage.push_back(
      {links, unseen.empty() ? CoverageStatus::tested : CoverageStatus::partial,
       reason::ClosingLook{observations.size(), diagnosis.hosts_of(endpoints),
                           1 - thresholds.closing.share()}});
}

void blame_all(MatrixDiagnosis& diagnosis, const std::vector<Culprit>& culprits) {
  const Observations& evidence = culprits.front().evidence;
  std::vector<std::size_t> everyone(diagnosis.matrix.endpoints.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  Fault& fault = diagnosis.blame(FindingKind::group, everyone, Direction::both, Symptom::slow,
                                 links_of(evidence));
  fault.measured = evidence[0].measured;
  fault.expected = evidence[0].expected;
  fault.is_constant = fault.blames_hosts = false;
  fault.pattern = pattern::AllLinksFell{};
}

}  // namespace

void examine_closing(MatrixDiagnosis& diagnosis) {
  const LinkMatrix& matrix = diagnosis.matrix;
  Observations observations;
  std::vector<double> befores;
  for (const Link& link : matrix.links) {
    const auto [before, after, count] = last_looks_at(link);
    if (count == 0) continue;
    observations.push_back({&link, false, static_cast<float>(after), static_cast<float>(before)});
    befores.push_back(before);
  }
  if (observations.empty()) return;
  const auto most_expected =
      static_cast<float>(order_statistic(befores, 0.75));  // a lucky reading is no standard
  std::size_t fallen = 0;
  for (Observation& one : observations) {
    one.expected = std::min(one.expected, most_expected);
    one.is_bad = one.measured < thresholds.closing.share() * one.expected;
    fallen += one.is_bad ? 1 : 0;
    if (!one.is_bad || is_confirmed(one)) continue;
    diagnosis.suspect(*one.link, CheckPhase::closing, last_looks_at(*one.link).count - 1);
  }
  cover_closing(diagnosis, observations);

  const std::vector<Culprit> culprits = find_culprits(diagnosis, observations, true);
  const auto has_proof = [](const Culprit& one) {
    return std::ranges::any_of(one.evidence, is_confirmed);
  };
  if (observations.size() > 2 && 10 * fallen >= 9 * observations.size() &&
      std::ranges::any_of(culprits, has_proof)) {
    return blame_all(diagnosis, culprits);
  }
  for (const Culprit& culprit : culprits) {
    if (!has_proof(culprit)) {
      const Links links = links_of(culprit.evidence);
      diagnosis.leave_untested(reason::FellButNotRetested{diagnosis.pairs_of(links)}, links);
      continue;
    }
    Fault& fault = blame_slow_culprit(diagnosis, culprit, Metric::bandwidth);
    if (!fault.is_of_many_paths()) fault.pattern = pattern::FellDuringRun{};
    fault.is_constant = false;
    fault.signs = {sign::FasterAtFirst{}};
    fault.remeasured = true;
    if (fault.kind == FindingKind::pair && matrix.endpoints.size() == 2)
      suspect_ends(fault, {true, true}, alternative::AnEnd::Test::third_host);
  }
}

}  // namespace commgauge
