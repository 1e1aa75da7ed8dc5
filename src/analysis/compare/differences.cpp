#include "analysis/compare/differences.hpp"

#include <algorithm>
#include <set>

#include "results/text.hpp"

namespace commgauge {
namespace {

// Of a long list, the part that the other side lacks.
std::string list_of(const std::set<std::string>& own, const std::set<std::string>& other) {
  std::vector<std::string> items;
  std::ranges::copy_if(own, std::back_inserter(items), [&](const std::string& item) {
    return std::max(own.size(), other.size()) <= 4 || !other.contains(item);
  });
  std::ranges::sort(items, natural_less);
  if (items.size() < own.size())
    items.push_back(fmt::format("the {} that both have", own.size() - items.size()));
  return items.empty() ? "none" : list_some(items, 4);
}

void note_methods(const Matching& matching, Comparison& comparison) {
  std::set<std::string> found;
  for (const Profile& profile : matching.profiles) {
    const Traits before = traits_of(variant_of(*profile.examples[0]));
    const Traits after = traits_of(variant_of(*profile.examples[1]));
    for (std::size_t i = 0; i < before.size(); ++i) {
      const auto& [name, value] = before[i];
      // Bytes are bytes, unless they are added up.
      const bool matters = name != "type" || has(profile.examples[0]->op, trait::reduces);
      if (value == after[i].second || value.empty() || after[i].second.empty() || !matters)
        continue;
      found.insert(fmt::format("{}: {} against {}", name, value, after[i].second));
    }
  }
  if (found.empty()) return;
  comparison.warnings.push_back(
      fmt::format("The methods differ, which alone can change a time ({}).",
                  list_some({found.begin(), found.end()})));
}

}  // namespace

SetUp set_up_of(const Results& results) {
  SetUp set_up{.is_whole = true};
  const auto add_one = [&](const std::string& name, const std::string& value) {
    if (value != unknown_fact) set_up.facts[name].insert(value);
  };
  const auto add = [&](const Facts& facts) {
    for (const auto& [name, value] : facts) add_one(name, value);
  };
  for (const Provenance& run : results.provenance) {
    set_up.is_whole = set_up.is_whole && run.imported_from.empty();
    if (!run.version.empty()) add_one("commgauge", run.version);
    for (const std::string& host : run.hosts) add_one("hosts", host);
    for (const Facts* facts : {&run.libraries, &run.settings, &run.network}) add(*facts);
    for (const RankInfo& rank : run.ranks) {
      for (const Facts* facts : {&rank.libraries, &rank.settings, &rank.network}) add(*facts);
      if (rank.gpu) add_one("gpu", rank.gpu->name);
      if (rank.cores) add_one("cores", fmt::to_string(*rank.cores));
      if (!rank.hardware) continue;
      for (const Device& nic : rank.hardware->nics) {
        if (!nic.firmware.empty()) add_one("NIC firmware", nic.firmware);
      }
    }
  }
  return set_up;
}

std::vector<Difference> differences_between(const SetUp& before, const SetUp& after) {
  std::map<std::string, std::array<std::set<std::string>, 2>> both;
  for (const auto& [name, values] : before.facts) both[name][0] = values;
  for (const auto& [name, values] : after.facts) both[name][1] = values;
  std::vector<Difference> differences;
  for (const auto& [name, sides] : both) {
    const auto& [old, now] = sides;
    if (old == now || (!(before.is_whole && after.is_whole) && (old.empty() || now.empty())))
      continue;
    differences.push_back({name, list_of(old, now), list_of(now, old)});
  }
  return differences;
}

void note_differences(const Results& baseline, const Results& candidate, const Matching& matching,
                      Comparison& comparison) {
  note_methods(matching, comparison);
  comparison.differences = differences_between(set_up_of(baseline), set_up_of(candidate));
  for (const auto& [name, before, after] : comparison.differences) {
    if (name != "hosts" && name != "gpu" && name != "cores") continue;
    comparison.warnings.push_back(
        fmt::format("The hardware differs ({}: {} against {}).", name, before, after));
  }
}

}  // namespace commgauge
