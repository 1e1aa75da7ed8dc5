#include "analysis/diagnose/hosts/differences.hpp"

namespace commgauge {
namespace {

using SetUps = std::vector<const SetUpOfOne*>;

Names holders_of(SetUps set_ups) {
  std::ranges::sort(set_ups);
  Names names;
  for (const SetUpOfOne* one : set_ups) {
    if (names.empty() || names.back() != one->holder) names.push_back(one->holder);
  }
  return names;
}

}  // namespace

void warn_of_differences(const std::vector<SetUpOfOne>& all, Items items,
                         std::vector<Warning>& warnings) {
  const Names unset{std::string(SetUpName::unset)};
  const Names unknown{std::string(unknown_fact)};
  std::map<int, SetUps> places;
  std::set<SetUpName> known;
  for (const SetUpOfOne& one : all) {
    places[one.place].push_back(&one);
    for (const auto& entry : one.values) known.insert(entry.first);
  }
  for (const SetUpName& item : known) {
    std::map<std::pair<Names, Names>, SetUps> odd;
    for (const auto& [place, peers] : places) {
      std::map<Names, SetUps> by_value;
      for (const SetUpOfOne* one : peers) {
        const auto found = one->values.find(item);
        by_value[found == one->values.end() ? unset : found->second].push_back(one);
      }
      if (items == Items::of_devices) by_value.erase(unknown);
      if (by_value.size() < 2) continue;
      const auto usual =
          std::ranges::max_element(by_value, {}, [](const auto& h) { return h.second.size(); });
      // An interface that few hosts have is one of their own, such as a container's.
      if (items == Items::of_devices && usual->first == unset) continue;
      for (const auto& [value, theirs] : by_value) {
        if (value != usual->first)
          std::ranges::copy(theirs, std::back_inserter(odd[{value, usual->first}]));
      }
    }
    for (const auto& [values, theirs] : odd)
      warnings.emplace_back(
          warning::OddSetUp{item, values.first, values.second, holders_of(theirs)});
  }
}

}  // namespace commgauge
