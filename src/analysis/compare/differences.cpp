#include "analysis/compare/differences.hpp"

#include <algorithm>

#include "results/text.hpp"

namespace commgauge {
namespace {

SetUpDifference::Values values_beside(const std::set<std::string>& own,
                                      const std::set<std::string>& other) {
  SetUpDifference::Values values;
  std::ranges::copy_if(own, std::back_inserter(values.kept), [&](const std::string& value) {
    return std::max(own.size(), other.size()) <= 4 || !other.contains(value);
  });
  std::ranges::sort(values.kept, natural_less);
  values.shared = own.size() - values.kept.size();
  return values;
}

}  // namespace

SetUp set_up_of(const Results& results) {
  using Kind = SetUpItem::Kind;
  SetUp set_up{.is_whole = true, .devices = devices_of(results)};
  const auto add_one = [&](const SetUpItem& item, const std::string& value) {
    if (value != unknown_fact) set_up.values[item].insert(value);
  };
  const auto add = [&](const Facts& facts) {
    // A log has no ranks, and gives its GPUs among the libraries.
    for (const auto& [name, value] : facts)
      add_one(name == "gpu" ? SetUpItem{Kind::gpu} : SetUpItem{Kind::named, name}, value);
  };
  for (const Provenance& run : results.provenance) {
    set_up.is_whole = set_up.is_whole && run.imported_from.empty();
    if (!run.version.empty()) add_one({Kind::own_version}, run.version);
    for (const std::string& host : run.hosts) add_one({Kind::hosts}, host);
    for (const Facts* facts : {&run.libraries, &run.settings, &run.network}) add(*facts);
    for (const RankInfo& rank : run.ranks) {
      for (const Facts* facts : {&rank.libraries, &rank.settings, &rank.network}) add(*facts);
      if (rank.gpu) add_one({Kind::gpu}, rank.gpu->name);
      if (rank.cores) add_one({Kind::cores}, std::to_string(*rank.cores));
      if (!rank.hardware) continue;
      for (const Device& nic : rank.hardware->nics) {
        if (!nic.firmware.empty()) add_one({Kind::nic_firmware}, nic.firmware);
      }
    }
  }
  return set_up;
}

std::vector<SetUpDifference> differences_between(const SetUp& before, const SetUp& after) {
  std::map<SetUpItem, std::array<std::set<std::string>, 2>> both;
  for (const auto& [item, values] : before.values) both[item][0] = values;
  for (const auto& [item, values] : after.values) both[item][1] = values;
  std::vector<SetUpDifference> differences;
  for (DeviceDifference& difference : device_differences(before.devices, after.devices)) {
    // This says where, so the versions on all hosts together would add nothing.
    const bool is_firmware = difference.trait == DeviceTrait::nic_firmware;
    const SetUpItem item{is_firmware ? SetUpItem::Kind::nic_firmware : SetUpItem::Kind::devices};
    both.erase(item);
    differences.push_back({.item = item, .of_devices = std::move(difference)});
  }
  for (const auto& [item, sides] : both) {
    const auto& [old, now] = sides;
    if (old == now || (!(before.is_whole && after.is_whole) && (old.empty() || now.empty())))
      continue;
    differences.push_back({item, values_beside(old, now), values_beside(now, old)});
  }
  return differences;
}

}  // namespace commgauge
