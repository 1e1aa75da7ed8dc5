#include "analysis/diagnose/faults/cuts.hpp"

#include <algorithm>
#include <map>

namespace commgauge {
namespace {

using Set = std::vector<std::size_t>;

// Fewer could be chance.
constexpr std::size_t least_pairs = 8;

}  // namespace

std::vector<Cut> find_cuts(const Links& bad, bool undirected) {
  std::map<std::size_t, std::map<std::size_t, const Link*>> rows;
  for (const Link* link : bad) {
    rows[link->src][link->dst] = link;
    if (undirected) rows[link->dst][link->src] = link;
  }
  std::map<Set, Set> sources_of;
  for (const auto& [src, row] : rows) {
    Set destinations;
    for (const auto& entry : row) destinations.push_back(entry.first);
    sources_of[destinations].push_back(src);
  }
  std::vector<Cut> cuts;
  for (const auto& [to, from] : sources_of) {
    if (std::min(from.size(), to.size()) < 2 || from.size() * to.size() < least_pairs) continue;
    const auto back = sources_of.find(from);
    const bool both = back != sources_of.end() && back->second == to;
    const bool from_near =
        both ? std::pair{from.size(), to} < std::pair{to.size(), from} : from.size() <= to.size();
    if (both && !from_near) continue;
    Cut& cut = cuts.emplace_back(Cut{from_near ? from : to, from_near ? to : from,
                                     direction_of(from_near, both || !from_near)});
    for (const std::size_t src : from) {
      for (const std::size_t dst : to) {
        cut.links.push_back(rows[src][dst]);
        if (both && !undirected) cut.links.push_back(rows[dst][src]);
      }
    }
  }
  return cuts;
}

Fault& blame_cut(MatrixDiagnosis& diagnosis, const Cut& cut, Symptom symptom) {
  Fault& fault = diagnosis.blame(FindingKind::group, cut.near, cut.direction, symptom, cut.links);
  fault.alternative = alternative::SwitchOfBadPairs{diagnosis.hosts_of(cut.far)};
  return fault;
}

}  // namespace commgauge
