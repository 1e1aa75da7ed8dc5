#include "analysis/diagnose/faults/common_ends.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/matrix/thresholds.hpp"

namespace commgauge {
namespace {

using Places = std::vector<std::size_t>;  // in the observations

class CulpritSearch {
 public:
  CulpritSearch(const LinkMatrix& matrix, const std::vector<Observation>& observations,
                bool directed)
      : observations_(observations),
        directed_(directed),
        ends_(matrix.endpoints.size()),
        explained_(observations.size()) {
    for (std::size_t i = 0; i < observations.size(); ++i) {
      ends_[observations[i].link->src][0].push_back(i);
      ends_[observations[i].link->dst][directed ? 1 : 0].push_back(i);
    }
  }

  std::vector<Culprit> run() {
    std::vector<std::pair<std::size_t, std::size_t>> order;
    for (std::size_t end = 0; end < ends_.size(); ++end)
      order.emplace_back(bad_among(ends_[end][0]).size() + bad_among(ends_[end][1]).size(), end);
    std::ranges::sort(order, std::greater());
    for (const auto& [bad, end] : order) examine(end);

    std::map<std::pair<std::size_t, std::size_t>, std::size_t> place_of;
    Places all(observations_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const std::size_t i : bad_among(all)) {
      const Link& link = *observations_[i].link;
      const auto [entry, is_new] =
          place_of.try_emplace(std::minmax(link.src, link.dst), culprits_.size());
      if (is_new) culprits_.push_back({{link.src, link.dst}});
      culprits_[entry->second].direction = direction_of(true, !is_new || !directed_);
      culprits_[entry->second].evidence.push_back(observations_[i]);
    }
    return std::move(culprits_);
  }

 private:
  [[nodiscard]] Places bad_among(Places places) const {
    std::erase_if(places, [&](std::size_t i) { return explained_[i] || !observations_[i].is_bad; });
    return places;
  }

  [[nodiscard]] bool is_at_fault(const Places& places) const {
    const Places bad = bad_among(places);
    const auto tried = std::ranges::count_if(places, [&](std::size_t i) { return !explained_[i]; });
    const auto ends_of = [&](std::size_t i) {
      return observations_[i].link->src + observations_[i].link->dst;
    };
    return std::ranges::any_of(bad, [&](std::size_t i) { return ends_of(i) != ends_of(bad[0]); }) &&
           static_cast<double>(bad.size()) >=
               thresholds.host.least_bad_share * static_cast<double>(tried);
  }

  void examine(std::size_t end) {
    const std::array at_fault{is_at_fault(ends_[end][0]), is_at_fault(ends_[end][1])};
    if (!at_fault[0] && !at_fault[1]) return;
    Culprit& culprit = culprits_.emplace_back(
        Culprit{{end}, direction_of(at_fault[0], at_fault[1] || !directed_)});
    for (std::size_t way = 0; way < 2; ++way) {
      if (!at_fault.at(way)) continue;
      for (const std::size_t i : bad_among(ends_[end].at(way)))
        culprit.evidence.push_back(observations_[i]);
      for (const std::size_t i : ends_[end].at(way)) explained_[i] = true;
    }
  }

  const std::vector<Observation>& observations_;
  bool directed_;
  std::vector<std::array<Places, 2>> ends_;  // sending, and receiving
  std::vector<bool> explained_;
  std::vector<Culprit> culprits_;
};

}  // namespace

std::vector<Culprit> find_culprits(const LinkMatrix& matrix,
                                   const std::vector<Observation>& observations, bool directed) {
  if (std::ranges::none_of(observations, &Observation::is_bad)) return {};
  return CulpritSearch(matrix, observations, directed).run();
}

Links links_of(const std::vector<Observation>& observations) {
  Links links(observations.size());
  std::ranges::transform(observations, links.begin(), &Observation::link);
  return links;
}

Fault& blame_culprit(MatrixDiagnosis& diagnosis, const Culprit& culprit, Metric metric) {
  const Symptom symptom = metric == Metric::latency ? Symptom::latency : Symptom::slow;
  std::vector<Observation> evidence = culprit.evidence;
  const Link* const back = culprit.direction == Direction::both ? evidence.back().link : nullptr;
  Fault& fault = culprit.endpoints.size() == 1
                     ? diagnosis.blame(FindingKind::host, culprit.endpoints, culprit.direction,
                                       symptom, links_of(evidence))
                     : diagnosis.blame_pair(*evidence.front().link, back, symptom);
  std::ranges::sort(evidence, {}, &Observation::measured);
  fault.metric = metric;
  fault.measured = evidence[evidence.size() / 2].measured;
  fault.expected = evidence[evidence.size() / 2].expected;
  fault.reach /= 2;
  fault.is_constant = false;
  return fault;
}

}  // namespace commgauge
