// What differs between two sides other than their times, and the warnings about it.
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge {
namespace {

std::string set_up_item_name(const SetUpItem& item) {
  switch (item.kind) {
    case SetUpItem::Kind::cores:
      return "cores";
    case SetUpItem::Kind::devices:
      return "devices";
    case SetUpItem::Kind::gpu:
      return "gpu";
    case SetUpItem::Kind::hosts:
      return "hosts";
    case SetUpItem::Kind::nic_firmware:
      return "NIC firmware";
    case SetUpItem::Kind::own_version:
      return "commgauge";
    case SetUpItem::Kind::named:
      break;
  }
  return item.name;
}

std::string list_set_up_values(const SetUpDifference::Values& values) {
  std::vector<std::string> items = values.kept;
  if (values.shared > 0) items.push_back(fmt::format("the {} that both have", values.shared));
  return items.empty() ? "none" : list_some(items, 4);
}

struct ComparabilityWords {
  std::string operator()(const comparability::MethodsDiffer& methods) const {
    std::vector<std::string> items;
    for (const auto& [trait, baseline, candidate] : methods.traits)
      items.push_back(fmt::format("{}: {} against {}", trait, baseline, candidate));
    return fmt::format("The methods differ, which alone can change a time ({}).", list_some(items));
  }
  std::string operator()(const comparability::HardwareDiffers& hardware) const {
    const auto [what, baseline, candidate] = describe_difference(hardware.difference);
    return fmt::format("The hardware differs ({}: {} against {}).", what, baseline, candidate);
  }
  std::string operator()(const comparability::LoneSweeps& lone) const {
    std::vector<std::string> names;
    for (const auto& [op, ranks] : lone.ops_and_ranks)
      names.push_back(fmt::format("{} on {} ranks", name_of(op), ranks));
    std::ranges::sort(names);
    return fmt::format("Only the {} has {}: {}.", name_of(lone.side),
                       count_of(lone.sweeps, "sweep"), list_some(names, 4));
  }
  std::string operator()(const comparability::LoneSizes& lone) const {
    return fmt::format("Only the {} has {} of the shared sweeps.", name_of(lone.side),
                       count_of(lone.sizes, "size"));
  }
};

}  // namespace

Difference describe_difference(const SetUpDifference& difference) {
  if (difference.of_devices) return describe_device_difference(*difference.of_devices);
  return {set_up_item_name(difference.item), list_set_up_values(difference.before),
          list_set_up_values(difference.after)};
}

std::vector<Difference> describe_differences(const std::vector<SetUpDifference>& differences) {
  std::vector<Difference> described;
  std::ranges::transform(differences, std::back_inserter(described), describe_difference);
  std::ranges::sort(described, {}, &Difference::what);
  return described;
}

std::string describe_warning(const comparability::Warning& warning) {
  return std::visit(ComparabilityWords(), warning);
}

}  // namespace commgauge
