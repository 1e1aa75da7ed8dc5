// What many faults have in common.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/diagnose/faults/merging.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_without_summary = 5;
constexpr std::size_t least_switches_to_tell_apart = 4;

using Counts = std::vector<std::pair<std::string, std::size_t>>;

// How many faults have each of the names that `names_of` gives, the most first.
template <class NamesOf>
Counts tally_by(const std::vector<Fault>& faults, NamesOf names_of) {
  std::map<std::string, std::size_t, ByName> counts;
  for (const Fault& fault : faults) {
    for (const std::string& name : std::set<std::string>(names_of(fault))) ++counts[name];
  }
  Counts tally(counts.begin(), counts.end());
  std::ranges::stable_sort(tally, std::greater(), &Counts::value_type::second);
  return tally;
}

CommonCause most_touched_leaf(const Assessment& assessment) {
  const std::vector<Names>& switches = assessment.switches;
  if (switches.size() < least_switches_to_tell_apart) return {};
  std::map<std::string_view, std::size_t> switch_of_name;
  for (std::size_t i = 0; i < switches.size(); ++i) {
    for (const std::string& name : switches[i]) switch_of_name[name] = i;
  }
  std::vector<std::size_t> counts(switches.size());
  for (const Fault& fault : assessment.faults) {
    std::set<std::size_t> touched;
    for (const Endpoint endpoint : fault.endpoints) {
      auto found = switch_of_name.find(endpoint.view());
      if (found == switch_of_name.end()) found = switch_of_name.find(endpoint.host().view());
      if (found != switch_of_name.end()) touched.insert(found->second);
    }
    for (const std::size_t i : touched) ++counts[i];
  }
  const auto most = static_cast<std::size_t>(std::ranges::max_element(counts) - counts.begin());
  return {CommonCause::Kind::leaf, counts[most], assessment.switch_names.at(most), switches[most]};
}

CommonCause most_touched_rail(const Assessment& assessment) {
  const Counts rails = tally_by(assessment.faults, [](const Fault& fault) {
    std::set<std::string> names;
    for (const Endpoint endpoint : fault.endpoints)
      names.insert(endpoint.str().substr(endpoint.host().view().size()));
    return names.size() == 1 && !names.contains("") ? names : std::set<std::string>();
  });
  const auto is_elsewhere = [&](const Leaf& leaf) { return leaf.rail != rails[0].first; };
  if (rails.empty() || (rails.size() == 1 && std::ranges::none_of(assessment.leaves, is_elsewhere)))
    return {};
  return {CommonCause::Kind::rail, rails[0].second, rails[0].first.substr(1)};
}

CommonCause of_one_kind(const std::vector<Fault>& faults, FindingKind kind) {
  CommonCause cause{kind == FindingKind::pair ? CommonCause::Kind::paths
                                              : CommonCause::Kind::hosts};
  for (const Fault& fault : faults) {
    if (fault.kind != kind) continue;
    ++cause.count;
    if (fault.metric == Metric::bandwidth && fault.measured && fault.expected)
      cause.shares.push_back(*fault.measured / *fault.expected);
  }
  return cause;
}

}  // namespace

void find_common_cause(Assessment& assessment) {
  const std::vector<Fault>& faults = assessment.faults;
  if (faults.size() <= most_without_summary) return;
  const Counts& hosts = assessment.faults_by_host = tally_by(faults, [](const Fault& fault) {
    return fault.blames_hosts || fault.kind == FindingKind::pair
               ? std::set(fault.hosts.begin(), fault.hosts.end())
               : std::set<std::string>();
  });
  const std::array candidates{
      hosts.empty() ? CommonCause{}
                    : CommonCause{CommonCause::Kind::host, hosts[0].second, hosts[0].first},
      most_touched_leaf(assessment), most_touched_rail(assessment),
      of_one_kind(faults, FindingKind::pair), of_one_kind(faults, FindingKind::host)};
  const auto* const first = std::ranges::find_if(
      candidates, [&](const CommonCause& one) { return 3 * one.count >= 2 * faults.size(); });
  assessment.common_cause = first == candidates.end() ? CommonCause{} : *first;
}

}  // namespace commgauge
