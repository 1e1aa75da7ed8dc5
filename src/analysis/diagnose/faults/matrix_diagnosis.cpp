#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

#include <algorithm>
#include <unordered_set>

#include "results/statistics.hpp"

namespace commgauge {

Names MatrixDiagnosis::hosts_of(const std::vector<std::size_t>& endpoints) const {
  Names hosts;
  std::unordered_set<Label> seen;
  for (const std::size_t endpoint : endpoints) {
    if (seen.insert(matrix.hosts[endpoint]).second) hosts.push_back(matrix.hosts[endpoint].str());
  }
  return hosts;
}

Layer MatrixDiagnosis::layer(bool local) const {
  if (matrix.is_host_path()) return Layer::host_memory;
  return local ? Layer::gpu_local : Layer::gpu_network;
}

Fault& MatrixDiagnosis::blame(FindingKind kind, const std::vector<std::size_t>& endpoints,
                              Direction direction, Symptom symptom, Links evidence) {
  std::ranges::sort(evidence);
  evidence.erase(std::unique(evidence.begin(), evidence.end()), evidence.end());
  Fault fault{.kind = kind,
              .hosts = hosts_of(endpoints),
              .direction = direction,
              .symptom = symptom,
              .layer = layer(!evidence.empty() && matrix.is_local(*evidence.front())),
              .pair_count = evidence.size(),
              .reach = static_cast<double>(evidence.size())};
  for (const std::size_t endpoint : endpoints) {
    fault.endpoints.push_back(matrix.endpoints[endpoint].str());
  }
  evidence.resize(std::min(evidence.size(), Finding::most_listed_pairs));
  for (const Link* link : evidence) fault.pairs.push_back(matrix.pair_of(*link));
  return faults.emplace_back(std::move(fault));
}

Fault& MatrixDiagnosis::blame_pair(const Link& link, const Link* back, Symptom symptom) {
  Fault& fault = blame(FindingKind::pair, {link.src, link.dst},
                       back == nullptr ? Direction::send : Direction::both, symptom,
                       {&link, back == nullptr ? &link : back});
  fault.hosts = {matrix.hosts[link.src].str(), matrix.hosts[link.dst].str()};
  return fault;
}

void MatrixDiagnosis::suspect(const Link& link, Metric metric) {
  whole.suspects.push_back(
      {matrix.pair_of(link), matrix.backend, matrix.memory, metric, link.reading(metric).rechecks});
}

void MatrixDiagnosis::suspect(const Link& link, CheckPhase phase, int rechecks) {
  whole.suspects.push_back(
      {matrix.pair_of(link), matrix.backend, matrix.memory, Metric::bandwidth, rechecks, phase});
}

void MatrixDiagnosis::cover(bool local, CoverageStatus status, Reason reason,
                            const std::vector<std::size_t>& endpoints) const {
  whole.coverage.push_back({links(local), status, std::move(reason), hosts_of(endpoints)});
}

void MatrixDiagnosis::leave_untested(Reason reason, const Links& untested) const {
  std::vector<std::size_t> ends;
  for (const Link* link : untested) ends.insert(ends.end(), {link->src, link->dst});
  cover(matrix.is_local(*untested.front()), CoverageStatus::untested, std::move(reason), ends);
}

SomePairs MatrixDiagnosis::pairs_of(const Links& some) const {
  constexpr std::size_t most = 4;
  SomePairs pairs{.count = some.size()};
  for (const Link* link : std::span(some).first(std::min(some.size(), most)))
    pairs.first.push_back(matrix.pair_of(*link));
  return pairs;
}

void suspect_ends(Fault& pair, SuspectedEnds ends, alternative::AnEnd::Test test,
                  std::vector<NamedPair> pairs) {
  if (ends.src) pair.suspected_ends.push_back(pair.hosts[0]);
  if (ends.dst) pair.suspected_ends.push_back(pair.hosts[1]);
  if (pair.suspected_ends.empty()) return;
  pair.alternative = alternative::AnEnd{
      test, ends.src && ends.dst ? "" : pair.endpoints[ends.src ? 0 : 1], std::move(pairs)};
}

bool is_improbable(std::size_t bad, std::size_t tries, std::size_t bad_elsewhere,
                   std::size_t tries_elsewhere, double false_alarm_rate) {
  const double chance =
      (static_cast<double>(bad_elsewhere) + 0.5) / (static_cast<double>(tries_elsewhere) + 1);
  return chance_of_at_least(bad, tries, chance) < false_alarm_rate;
}

}  // namespace commgauge
