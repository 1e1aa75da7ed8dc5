#include "analysis/diagnose/findings/matrix_diagnosis.hpp"

#include <algorithm>
#include <unordered_set>

#include "results/statistics.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

std::vector<std::string> distinct_hosts(const LinkMatrix& matrix,
                                        const std::vector<std::size_t>& endpoints) {
  std::vector<std::string> hosts;
  std::unordered_set<Label> seen;
  for (const std::size_t endpoint : endpoints) {
    if (seen.insert(matrix.hosts[endpoint]).second) hosts.push_back(matrix.hosts[endpoint].str());
  }
  return hosts;
}

}  // namespace

Layer MatrixDiagnosis::layer(bool local) const {
  if (matrix.is_host_path()) return Layer::host_memory;
  return local ? Layer::gpu_local : Layer::gpu_network;
}

Finding& MatrixDiagnosis::blame(FindingKind kind, const std::vector<std::size_t>& endpoints,
                                Direction direction, Symptom symptom, Links links) {
  std::ranges::sort(links);
  links.erase(std::unique(links.begin(), links.end()), links.end());
  Finding finding{.kind = kind,
                  .hosts = distinct_hosts(matrix, endpoints),
                  .direction = direction,
                  .symptom = symptom,
                  .layer = layer(!links.empty() && matrix.is_local(*links.front())),
                  .pair_count = links.size(),
                  .reach = static_cast<double>(links.size())};
  for (const std::size_t endpoint : endpoints) {
    finding.endpoints.push_back(matrix.endpoints[endpoint].str());
  }
  links.resize(std::min(links.size(), Finding::most_listed_pairs));
  for (const Link* link : links) finding.pairs.push_back(matrix.pair_of(*link));
  return findings.emplace_back(std::move(finding));
}

Finding& MatrixDiagnosis::blame_pair(const Link& link, const Link* back, Symptom symptom) {
  Finding& finding = blame(FindingKind::pair, {link.src, link.dst},
                           back == nullptr ? Direction::send : Direction::both, symptom,
                           {&link, back == nullptr ? &link : back});
  finding.hosts = {matrix.hosts[link.src].str(), matrix.hosts[link.dst].str()};
  return finding;
}

void MatrixDiagnosis::suspect(const Link& link, Metric metric) {
  whole.suspects.push_back(
      {matrix.pair_of(link), matrix.backend, matrix.memory, metric, link.reading(metric).rechecks});
}

void MatrixDiagnosis::suspect(const Link& link, CheckPhase phase, int rechecks) {
  whole.suspects.push_back(
      {matrix.pair_of(link), matrix.backend, matrix.memory, Metric::bandwidth, rechecks, phase});
}

std::string MatrixDiagnosis::subject(bool local) const {
  const std::string text = links_in(!matrix.is_host_path(), local);
  const std::string test = describe_test(matrix);
  return test.empty() ? text : fmt::format("{} ({})", text, test);
}

void MatrixDiagnosis::cover(bool local, CoverageStatus status, std::string reason,
                            const std::vector<std::size_t>& endpoints) const {
  whole.coverage.push_back(
      {subject(local), status, std::move(reason), distinct_hosts(matrix, endpoints)});
}

void MatrixDiagnosis::leave_untested(std::string reason, const Links& links) const {
  std::vector<std::size_t> ends;
  for (const Link* link : links) ends.insert(ends.end(), {link->src, link->dst});
  cover(matrix.is_local(*links.front()), CoverageStatus::untested, std::move(reason), ends);
}

std::string MatrixDiagnosis::list_pairs(const Links& links) const {
  constexpr std::size_t most = 4;
  std::vector<std::string> names(links.size());
  for (std::size_t i = 0; i < std::min(links.size(), most); ++i) {
    const auto [src, dst] = matrix.pair_of(*links[i]);
    names[i] = fmt::format("{} to {}", src, dst);
  }
  return list_some(names, most);
}

std::string MatrixDiagnosis::list_hosts(const std::vector<std::size_t>& endpoints) const {
  return list_some(distinct_hosts(matrix, endpoints));
}

std::string links_in(bool on_gpus, bool local) {
  if (on_gpus) return std::string(name_of(local ? Layer::gpu_local : Layer::gpu_network));
  return local ? "links inside a host" : "links across hosts";
}

void suspect_ends(Finding& pair, SuspectedEnds ends, std::string_view remedy) {
  if (ends.src) pair.suspected_ends.push_back(pair.hosts[0]);
  if (ends.dst) pair.suspected_ends.push_back(pair.hosts[1]);
  if (pair.suspected_ends.empty()) return;
  pair.doubt =
      fmt::format("The data cannot tell the path from {}; {} would.",
                  ends.src && ends.dst ? "either end" : pair.endpoints[ends.src ? 0 : 1], remedy);
}

bool is_improbable(std::size_t bad, std::size_t tries, std::size_t bad_elsewhere,
                   std::size_t tries_elsewhere, double false_alarm_rate) {
  const double chance =
      (static_cast<double>(bad_elsewhere) + 0.5) / (static_cast<double>(tries_elsewhere) + 1);
  return chance_of_at_least(bad, tries, chance) < false_alarm_rate;
}

}  // namespace commgauge
