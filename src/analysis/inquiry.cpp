#include "analysis/inquiry.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "commgauge/statistics.hpp"
#include "commgauge/text.hpp"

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

Layer Inquiry::layer(bool local) const {
  if (matrix.memory == MemoryKind::host && matrix.backend == BackendKind::mpi) {
    return Layer::host_memory;
  }
  return local ? Layer::gpu_local : Layer::gpu_network;
}

Finding& Inquiry::blame(FindingKind kind, const std::vector<std::size_t>& endpoints,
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

Finding& Inquiry::blame_pair(const Link& link, const Link* back, Symptom symptom) {
  Finding& finding = blame(FindingKind::pair, {link.src, link.dst},
                           back == nullptr ? Direction::send : Direction::both, symptom,
                           {&link, back == nullptr ? &link : back});
  finding.hosts = {matrix.hosts[link.src].str(), matrix.hosts[link.dst].str()};
  return finding;
}

void Inquiry::suspect(const Link& link, Metric metric) {
  diagnosis.suspects.push_back(
      {matrix.pair_of(link), matrix.backend, matrix.memory, metric, link.reading(metric).rechecks});
}

std::string Inquiry::list_pairs(const Links& links) const {
  constexpr std::size_t most = 4;
  std::vector<std::string> names(links.size());
  for (std::size_t i = 0; i < std::min(links.size(), most); ++i) {
    const auto [src, dst] = matrix.pair_of(*links[i]);
    names[i] = fmt::format("{} to {}", src, dst);
  }
  return list_some(names, most);
}

std::string Inquiry::list_hosts(const std::vector<std::size_t>& endpoints) const {
  return list_some(distinct_hosts(matrix, endpoints));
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

Partition::Partition(std::size_t count) : parent_(count) {
  std::iota(parent_.begin(), parent_.end(), 0);
}

std::size_t Partition::root(std::size_t item) {
  for (; parent_[item] != item; item = parent_[item]) parent_[item] = parent_[parent_[item]];
  return item;
}

}  // namespace commgauge
