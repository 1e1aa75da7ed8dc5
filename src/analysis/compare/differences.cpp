#include "analysis/compare/differences.hpp"

#include <algorithm>
#include <set>

#include "commgauge/text.hpp"

namespace commgauge {
namespace {

using Values = std::map<std::string, std::set<std::string>>;

Values facts_of(const Results& results) {
  Values values;
  const auto add = [&](const Facts& facts) {
    for (const auto& [name, value] : facts) {
      if (value != unknown_fact) values[name].insert(value);
    }
  };
  for (const Provenance& run : results.provenance) {
    if (!run.version.empty()) values["commgauge"].insert(run.version);
    for (const std::string& host : run.hosts) values["hosts"].insert(host);
    for (const Facts* facts : {&run.libraries, &run.settings, &run.network}) add(*facts);
    for (const RankInfo& rank : run.ranks) {
      for (const Facts* facts : {&rank.libraries, &rank.settings, &rank.network}) add(*facts);
      if (rank.gpu) values["gpu"].insert(rank.gpu->name);
      if (rank.cores) values["cores"].insert(fmt::to_string(*rank.cores));
    }
  }
  return values;
}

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

bool records_settings(const Results& results) {
  return std::ranges::all_of(results.provenance,
                             [](const Provenance& run) { return run.imported_from.empty(); });
}

void note_provenance(const Results& baseline, const Results& candidate, Comparison& comparison) {
  Values before = facts_of(baseline);
  Values after = facts_of(candidate);
  for (const auto& [name, values] : before) after.try_emplace(name);
  // What a log does not mention may be the same.
  const bool absence_counts = records_settings(baseline) && records_settings(candidate);
  for (const auto& [name, values] : after) {
    const std::set<std::string>& old = before[name];
    if (old == values || (!absence_counts && (old.empty() || values.empty()))) continue;
    const Difference& difference = comparison.differences.emplace_back(
        Difference{name, list_of(old, values), list_of(values, old)});
    if (name != "hosts" && name != "gpu" && name != "cores") continue;
    comparison.warnings.push_back(fmt::format("The hardware differs ({}: {} against {}).", name,
                                              difference.baseline, difference.candidate));
  }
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

void note_differences(const Results& baseline, const Results& candidate, const Matching& matching,
                      Comparison& comparison) {
  note_methods(matching, comparison);
  note_provenance(baseline, candidate, comparison);
}

}  // namespace commgauge
