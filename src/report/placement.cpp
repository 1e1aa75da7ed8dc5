#include "report/placement.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "formats/descriptions/host_lists.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

std::string describe_spread(const Spread& spread) {
  if (spread.switches == 1) return "lie on one switch";
  return fmt::format(
      "lie on {} switches{}, and their ring crosses between switches {} times, with up to {} on "
      "one uplink",
      spread.switches, spread.pods > 1 ? fmt::format(" in {} pods", spread.pods) : "",
      spread.crossings, count_of(spread.busiest_uplink, "flow"));
}

std::string describe_flaws(const Spread& spread) {
  std::string text;
  if (!spread.unfit.empty())
    text += fmt::format(" They include {}: blamed, or not cleared.", list_some(spread.unfit));
  if (!spread.slightly_slow.empty())
    text += fmt::format(" They include {}: slightly slow.", list_some(spread.slightly_slow));
  return text;
}

}  // namespace

std::vector<std::string> warnings_of(const Placement& placement) {
  std::vector<std::string> warnings;
  for (const CoverageItem& item : placement.untested)
    warnings.push_back(describe(item, RateUnit::gigabytes).reason);
  for (const Fault& fault : placement.unmended)
    warnings.push_back(summary_of(fault) + ", which this choice of hosts does not mend.");
  if (placement.may_split_switches) {
    warnings.emplace_back(
        "Only some pairs were measured, so one switch may count as several; --topology settles "
        "it.");
  }
  return warnings;
}

std::string describe_gain(const Placement& placement, const Assessment& assessment) {
  const Spread& own = placement.spread;
  const Spread& first = placement.of_first;
  const std::size_t count = placement.hosts.size();
  const bool is_flat = assessment.leaves.empty();
  const bool is_closer = std::tuple{own.switches, own.pods, own.crossings} <
                         std::tuple{first.switches, first.pods, first.crossings};
  std::string text =
      is_flat ? "no switches show in the data, so the order is by name; --topology would give them."
              : fmt::format("these hosts {}.", describe_spread(own));
  text += describe_flaws(own);
  if (!is_closer && first.unfit.empty() && first.slightly_slow.size() <= own.slightly_slow.size())
    return text + fmt::format(" The first {} by name would do as well.", count);
  return text + fmt::format(" The first {} by name {}.{}", count,
                            is_flat ? "are worse" : describe_spread(first), describe_flaws(first));
}

std::string describe_lack(const Placement& placement, const Assessment& assessment,
                          std::size_t count) {
  const std::size_t all = assessment.decisions.cleared.size() +
                          assessment.decisions.uncleared.size() +
                          assessment.decisions.excluded.size();
  std::string text =
      fmt::format("--nodes asks for {}, but only {} of the {} in the data {} healthy", count,
                  placement.fit, count_of(all, "host"), placement.fit == 1 ? "is" : "are");
  if (!assessment.decisions.excluded.empty())
    text += "; blamed: " + list_some(assessment.decisions.excluded);
  if (const std::size_t others = all - placement.fit - assessment.decisions.excluded.size();
      others > 0)
    text += fmt::format("; not cleared: {}", count_of(others, "host"));
  if (std::ranges::any_of(assessment.faults, &Fault::needs_topology))
    text += ". --topology may clear some";
  return text + (placement.fit < all
                     ? ". diagnose says why; ask for fewer, or mend them and check again"
                     : ". Ask for fewer, or measure more hosts");
}

std::string topology_conf(const std::vector<RailMap>& rails) {
  std::string text =
      fmt::format("{} Speeds show only what slows traffic.\n", written_topology_mark);
  if (rails.size() > 1)
    text += "# The rails group the hosts differently, so each host is listed once for each.\n";
  std::vector<std::string> tops;
  std::map<std::string, std::size_t> uses;
  for (const RailMap& map : rails) {
    for (const RailMap::Switch& one : map.switches) ++uses[one.name];
  }
  for (std::size_t rail = 0; rail < rails.size(); ++rail) {
    const std::string prefix = rails.size() > 1 ? fmt::format("rail{}-", rail) : "";
    std::map<std::size_t, std::vector<std::string>> pods;
    std::size_t number = 0;
    for (RailMap::Switch one : rails[rail].switches) {
      std::erase_if(one.hosts, [](const std::string& host) { return !is_host_name(host); });
      if (one.hosts.empty()) continue;
      if (!is_host_name(one.name) || uses[one.name] > 1)
        one.name = fmt::format("{}learnt{}", prefix, number++);
      text += fmt::format("SwitchName={} Nodes={}\n", one.name, fold_hosts(one.hosts));
      pods[one.pod].push_back(one.name);
    }
    number = 0;
    for (const auto& [pod, leaves] : pods) {
      if (pods.size() == 1) {
        tops.insert(tops.end(), leaves.begin(), leaves.end());
        continue;
      }
      tops.push_back(fmt::format("{}learnt-pod{}", prefix, number++));
      text += fmt::format("SwitchName={} Switches={}\n", tops.back(), fold_hosts(leaves));
    }
  }
  if (tops.size() > 1) text += fmt::format("SwitchName=learnt-top Switches={}\n", fold_hosts(tops));
  return text;
}

}  // namespace commgauge
