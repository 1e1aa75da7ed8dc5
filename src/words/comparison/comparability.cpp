// What differs between two sides other than their times, and the warnings about it.
#include <fmt/ranges.h>

#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge {
namespace {

std::string set_up_item_name(const SetUpItem& item) {
  switch (item.kind) {
    case SetUpItem::Kind::cores:
      return "cores per rank";
    case SetUpItem::Kind::devices:
      return "devices";
    case SetUpItem::Kind::gpu:
      return "GPU model";
    case SetUpItem::Kind::hosts:
      return "hosts";
    case SetUpItem::Kind::nic_firmware:
      return "NIC firmware";
    case SetUpItem::Kind::own_version:
      return "commgauge version";
    case SetUpItem::Kind::named:
      break;
  }
  return item.name;
}

std::string list_set_up_values(const SetUpDifference::Values& values) {
  if (values.shared == 0) return values.kept.empty() ? "none" : list_some(values.kept, 4);
  return fmt::format("{}{}{} in common", list_some(values.kept, 4),
                     values.kept.empty() ? "" : " and ", values.shared);
}

Difference describe_difference(const SetUpDifference& difference) {
  if (difference.of_devices) return describe_device_difference(*difference.of_devices);
  return {set_up_item_name(difference.item), list_set_up_values(difference.before),
          list_set_up_values(difference.after)};
}

std::string describe_set_up_change(const SetUpDifference& difference) {
  const auto [what, before, after] = describe_difference(difference);
  if (difference.before.shared == 0) return fmt::format("{} from {} to {}", what, before, after);
  std::vector<std::string> moves;
  if (!difference.before.kept.empty())
    moves.push_back(list_some(difference.before.kept, 4) + " removed");
  if (!difference.after.kept.empty())
    moves.push_back(list_some(difference.after.kept, 4) + " added");
  return fmt::format("{} ({})", what, fmt::join(moves, "; "));
}

struct ComparabilityWords {
  std::string operator()(const comparability::MethodsDiffer& methods) const {
    std::vector<std::string> items;
    for (const auto& [trait, baseline, candidate] : methods.traits)
      items.push_back(fmt::format("{} from {} to {}", trait, baseline, candidate));
    return fmt::format(
        "The two sides were measured in different ways, which can change the results by itself. "
        "What changed: {}.",
        list_some(items));
  }
  std::string operator()(const comparability::HardwareDiffers& hardware) const {
    return fmt::format("The two sides ran on different hardware. What changed: {}.",
                       describe_set_up_change(hardware.difference));
  }
  std::string operator()(const comparability::LoneSweeps& lone) const {
    std::vector<std::string> names;
    for (const auto& [op, ranks] : lone.ops_and_ranks)
      names.push_back(fmt::format("{} on {} ranks", name_of(op), ranks));
    std::ranges::sort(names);
    return fmt::format("Did not compare {} that only the {} ran: {}.",
                       count_of(lone.sweeps, "test"), name_of(lone.side), list_some(names, 4));
  }
  std::string operator()(const comparability::LoneSizes& lone) const {
    return fmt::format("Did not compare {} at message sizes that only the {} measured.",
                       count_of(lone.sizes, "result"), name_of(lone.side));
  }
  std::string operator()(comparability::SameRun /*fact*/) const {
    return "The baseline and the candidate are the same run.";
  }
  std::string operator()(const comparability::SharedLaunches& shared) const {
    const auto [of_baseline, of_candidate] = shared.is_left_out;
    return fmt::format(
        "{} in both the baseline and the candidate, which would hide a change. {} left out of {}.",
        shared.launches == 1 ? "One launch is" : fmt::format("{} launches are", shared.launches),
        shared.launches == 1 ? "It was" : "They were",
        !of_candidate  ? "the baseline"
        : !of_baseline ? "the candidate"
                       : "both");
  }
};

}  // namespace

std::string describe_set_up_changes(const std::vector<SetUpDifference>& differences) {
  std::vector<std::string> items;
  std::ranges::transform(differences, std::back_inserter(items), describe_set_up_change);
  return list_some(items, 6);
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
