// What many findings have in common.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/diagnose/findings/merging.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_without_summary = 5;

using Counts = std::vector<std::pair<std::string, std::size_t>>;

// How many findings have each of the names that `names_of` gives, the most first.
template <class NamesOf>
Counts tally_by(const std::vector<Finding>& findings, NamesOf names_of) {
  std::map<std::string, std::size_t> counts;
  for (const Finding& finding : findings) {
    for (const std::string& name : std::set<std::string>(names_of(finding))) ++counts[name];
  }
  Counts tally(counts.begin(), counts.end());
  std::ranges::sort(tally, natural_less, &Counts::value_type::first);
  std::ranges::stable_sort(tally, std::greater(), &Counts::value_type::second);
  return tally;
}

// Such as "29 paths are slow, at 6 to 17% of their rate, and 10 fail".
std::string describe_kind(const std::vector<Finding>& findings, FindingKind kind,
                          const char* noun) {
  std::vector<double> shares;
  std::size_t count = 0;
  for (const Finding& finding : findings) {
    if (finding.kind != kind) continue;
    ++count;
    if (finding.metric == Metric::bandwidth && finding.measured && finding.expected)
      shares.push_back(100 * *finding.measured / *finding.expected);
  }
  std::string text = fmt::format("{} of them concern single {}", count, noun);
  if (shares.size() < 2) return text;
  const auto [low, high] = std::ranges::minmax(shares);
  return text + fmt::format(" ({} slow, at {:.0f}{}% of their rate)",
                            shares.size() == count ? "all" : fmt::to_string(shares.size()), low,
                            high - low < 1 ? "" : fmt::format(" to {:.0f}", high));
}

std::string cause_of(const Diagnosis& diagnosis) {
  const std::vector<Finding>& findings = diagnosis.findings;
  const auto is_most = [&](std::size_t count) { return 3 * count >= 2 * findings.size(); };
  const Counts& hosts = diagnosis.findings_by_host;
  if (!hosts.empty() && is_most(hosts[0].second))
    return fmt::format("{} of them name {}, so start there.", hosts[0].second, hosts[0].first);

  std::map<std::string_view, std::size_t> switch_of_name;
  for (std::size_t i = 0; i < diagnosis.switches.size(); ++i) {
    for (const std::string& name : diagnosis.switches[i]) switch_of_name[name] = i;
  }
  const Counts switches = tally_by(findings, [&](const Finding& finding) {
    std::set<std::string> names;
    for (const std::string& endpoint : finding.endpoints) {
      auto found = switch_of_name.find(endpoint);
      if (found == switch_of_name.end()) found = switch_of_name.find(host_of(endpoint));
      if (found == switch_of_name.end() || diagnosis.switches.size() < 4) continue;
      const std::string& name = diagnosis.switch_names.at(found->second);
      names.insert(name.empty() ? "the switch of " + list_some(diagnosis.switches[found->second], 3)
                                : "switch " + name);
    }
    return names;
  });
  if (!switches.empty() && is_most(switches[0].second))
    return fmt::format("{} of them touch {}, so start there.", switches[0].second,
                       switches[0].first);

  const Counts rails = tally_by(findings, [](const Finding& finding) {
    std::set<std::string> names;
    for (const std::string& endpoint : finding.endpoints)
      names.insert(endpoint.substr(host_of(endpoint).size()));
    return names.size() == 1 && !names.contains("") ? names : std::set<std::string>();
  });
  const auto is_elsewhere = [&](const Leaf& leaf) { return leaf.rail != rails[0].first; };
  if (!rails.empty() && is_most(rails[0].second) &&
      (rails.size() > 1 || std::ranges::any_of(diagnosis.leaves, is_elsewhere))) {
    return fmt::format("{} of them lie on rail {}, so start with its switches.", rails[0].second,
                       rails[0].first.substr(1));
  }

  const auto count = [&](FindingKind kind) {
    return static_cast<std::size_t>(std::ranges::count(findings, kind, &Finding::kind));
  };
  if (is_most(count(FindingKind::pair))) {
    return fmt::format(
        "{}, spread over {}. That points to the fabric between them more than to any host: its "
        "spines, routing or flow control.",
        describe_kind(findings, FindingKind::pair, "paths"), count_of(hosts.size(), "host"));
  }
  if (is_most(count(FindingKind::host))) {
    return describe_kind(findings, FindingKind::host, "hosts or NICs") +
           ". Look for a setting, firmware or part that they share" +
           (diagnosis.switches.empty() ? ", or for a switch with --topology." : ".");
  }
  return "They have no one cause that the data shows.";
}

}  // namespace

void find_common_cause(Diagnosis& diagnosis) {
  if (diagnosis.findings.size() <= most_without_summary) return;
  diagnosis.findings_by_host = tally_by(diagnosis.findings, [](const Finding& finding) {
    return finding.blames_hosts || finding.kind == FindingKind::pair
               ? std::set(finding.hosts.begin(), finding.hosts.end())
               : std::set<std::string>();
  });
  diagnosis.common_cause = cause_of(diagnosis);
}

}  // namespace commgauge
