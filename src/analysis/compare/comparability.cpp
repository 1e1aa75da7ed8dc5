#include "analysis/compare/comparability.hpp"

namespace commgauge {
namespace {

comparability::MethodsDiffer differing_methods(const Matching& matching) {
  comparability::MethodsDiffer methods;
  for (const Profile& profile : matching.profiles) {
    const Traits before = traits_of(variant_of(*profile.examples[0]));
    const Traits after = traits_of(variant_of(*profile.examples[1]));
    for (std::size_t i = 0; i < before.size(); ++i) {
      const auto& [name, value] = before[i];
      // Bytes are bytes, unless they are added up.
      const bool matters = name != "type" || has(profile.examples[0]->op, trait::reduces);
      if (value == after[i].second || value.empty() || after[i].second.empty() || !matters)
        continue;
      methods.traits.insert({name, value, after[i].second});
    }
  }
  return methods;
}

}  // namespace

std::vector<comparability::Warning> comparability_of(
    const Matching& matching, const std::vector<SetUpDifference>& differences) {
  std::vector<comparability::Warning> warnings;
  if (auto methods = differing_methods(matching); !methods.traits.empty())
    warnings.emplace_back(std::move(methods));
  for (const SetUpDifference& difference : differences) {
    if (difference.item.is_hardware())
      warnings.emplace_back(comparability::HardwareDiffers{difference});
  }
  for (std::size_t side = 0; side < 2; ++side) {
    comparability::LoneSweeps sweeps{side_at(side), matching.unmatched.at(side).size()};
    for (const Record* record : matching.unmatched.at(side))
      sweeps.ops_and_ranks.emplace(record->op, record->ranks);
    if (sweeps.sweeps > 0) warnings.emplace_back(std::move(sweeps));
    comparability::LoneSizes sizes{side_at(side)};
    for (const Profile& profile : matching.profiles)
      sizes.sizes += profile.lone_sizes.at(side).size();
    if (sizes.sizes > 0) warnings.emplace_back(sizes);
  }
  return warnings;
}

}  // namespace commgauge
