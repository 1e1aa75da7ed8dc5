#include "report/placement.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "formats/descriptions/host_lists.hpp"
#include "report/coverage.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {
namespace {

// It follows "The hosts are".
std::string describe_spread(const Spread& spread) {
  if (spread.switches == 1) return "all on one leaf switch";
  return fmt::format(
      "on {} leaf switches{}; a ring in that order crosses between switches {} times, with at most "
      "{} leaving any one switch",
      spread.switches, spread.pods > 1 ? fmt::format(" in {} pods", spread.pods) : "",
      spread.crossings, count_of(spread.busiest_uplink, "flow"));
}

// It follows "They include". Empty if all are fine.
std::string describe_flaws(const Spread& spread) {
  std::vector<std::string> flaws;
  if (!spread.unfit.empty())
    flaws.push_back(list_some(spread.unfit) + " (faulty, or not shown to be healthy)");
  if (!spread.slightly_slow.empty())
    flaws.push_back(list_some(spread.slightly_slow) + " (slightly slow)");
  return fmt::to_string(fmt::join(flaws, " and "));
}

// Why the first hosts by name would be worse. Empty if they would not.
std::string describe_first_by_name(const Placement& placement) {
  const Spread& own = placement.spread;
  const Spread& first = placement.of_first;
  std::vector<std::string> drawbacks;
  if (!first.unfit.empty() || first.slightly_slow.size() > own.slightly_slow.size())
    drawbacks.push_back("include " + describe_flaws(first));
  if (std::tuple{own.switches, own.pods, own.crossings} <
      std::tuple{first.switches, first.pods, first.crossings})
    drawbacks.push_back("be " + describe_spread(first));
  return fmt::to_string(fmt::join(drawbacks, ", and would "));
}

}  // namespace

std::vector<std::string> warnings_of(const Placement& placement, RateUnit unit) {
  std::vector<Coverage> untested;
  for (const CoverageItem& item : placement.untested) untested.push_back(describe(item, unit));
  std::vector<std::string> warnings;
  for (const CoverageLine& line : coverage_lines(untested, 5, 8))
    warnings.push_back("Not tested: " + line.text);
  for (const Fault& fault : placement.unmended)
    add_once(warnings,
             summary_of(fault) +
                 ". No choice of hosts avoids this; run commgauge diagnose for the details.");
  if (placement.may_split_switches) {
    warnings.emplace_back(
        "Only some pairs were measured, so one leaf switch may have been counted as several. Give "
        "--topology to be sure.");
  }
  return warnings;
}

std::string describe_gain(const Placement& placement, const Assessment& assessment) {
  const std::size_t count = placement.hosts.size();
  std::string text =
      fmt::format("Chose {} of the {}.", count, count_of(placement.fit, "healthy host"));
  text += assessment.leaves.empty()
              ? " They are in order of name, because the results show no separate leaf switches. "
                "If there are several, give --topology."
              : fmt::format(" They are {}.", describe_spread(placement.spread));
  if (const std::string flaws = describe_flaws(placement.spread); !flaws.empty())
    text += fmt::format(" They include {}.", flaws);
  if (const std::string drawbacks = describe_first_by_name(placement); !drawbacks.empty())
    return text +
           fmt::format("\nThe first {} by name would {}.", count_of(count, "host"), drawbacks);
  return assessment.leaves.empty() ? text
                                   : text + fmt::format("\nThe first {} by name would do as well.",
                                                        count_of(count, "host"));
}

std::string describe_lack(const Placement& placement, const Assessment& assessment,
                          std::size_t count) {
  const Decisions& decisions = assessment.decisions;
  const std::size_t all = decisions.all_hosts().size();
  if (all == 0)
    return "No hosts were chosen, because the results name none. Run commgauge check on the hosts "
           "first.";
  std::string text = fmt::format("No hosts were chosen. --nodes asks for {}, but ", count);
  if (placement.fit >= all)
    return text + fmt::format("the results cover only {}. Ask for fewer, or measure more hosts.",
                              count_of(all, "host"));
  text += fmt::format("only {} of the {} {} healthy.", placement.fit, count_of(all, "host"),
                      placement.fit == 1 ? "is" : "are");
  if (!decisions.excluded.empty())
    text += fmt::format(" At fault: {}.", list_some(decisions.excluded));
  if (const std::size_t others = all - placement.fit - decisions.excluded.size(); others > 0)
    text += fmt::format(
        " The tests do not show that the other {} healthy: they may be behind a bad switch, or not "
        "fully tested.",
        others == 1 ? "host is" : fmt::format("{} hosts are", others));
  if (std::ranges::any_of(assessment.faults, &Fault::needs_topology))
    text += " With --topology, some may turn out to be healthy.";
  return text +
         " Run commgauge diagnose to see why. Then ask for fewer hosts, or repair the fault and "
         "run commgauge check again.";
}

std::string topology_conf(const std::vector<RailMap>& rails) {
  std::string text = fmt::format("{} A switch that did not slow any traffic may be missing.\n",
                                 written_topology_mark);
  if (rails.size() > 1)
    text += "# The rails group the hosts differently, so each host is listed once for each rail.\n";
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
