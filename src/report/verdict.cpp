#include "report/verdict.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include <map>
#include "report/columns.hpp"
#include "report/coverage.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

void print_list(std::ostream& out, const std::string& lead, const std::vector<std::string>& items,
                std::size_t most) {
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) print_wrapped(out, lead, items[i]);
  if (items.size() > most)
    out << fmt::format("{}{} more; see diagnose --format json\n", lead, items.size() - most);
}

bool is_layered(const Diagnosis& diagnosis) {
  const auto above_host_memory = [](const auto& item) {
    return item.layer != Layer::host_memory && item.layer != Layer::hardware;
  };
  return std::ranges::any_of(diagnosis.tiers, above_host_memory) ||
         std::ranges::any_of(diagnosis.findings, above_host_memory);
}

// Such as "h1 to h2 (40%)".
std::string in_brief(const Finding& finding) {
  const std::vector<std::string>& ends = finding.endpoints;
  const bool has_own_words = !finding.device.empty() || finding.symptom == Symptom::hardware ||
                             finding.symptom == Symptom::transport ||
                             finding.kind == FindingKind::group;
  std::string text = finding.summary;
  if (!has_own_words && finding.kind == FindingKind::pair) {
    text = fmt::format("{} {} {}", ends[0], finding.direction == Direction::both ? "with" : "to",
                       ends[1]);
  } else if (!has_own_words) {
    text = ends.size() == 1 ? ends[0] : finding.hosts[0];
    if (finding.direction != Direction::both)
      text += fmt::format(" to {}", name_of(finding.direction));
  }
  if (!finding.measured || !finding.expected) return text;
  const double ratio = *finding.measured / *finding.expected;
  return text + (finding.metric == Metric::latency ? fmt::format(" ({:.1f} times)", ratio)
                                                   : fmt::format(" ({:.0f}%)", 100 * ratio));
}

// Of many findings, those that differ only in their hosts share one entry.
std::vector<std::vector<const Finding*>> entries_of(const Diagnosis& diagnosis) {
  std::vector<std::vector<const Finding*>> entries;
  std::map<std::tuple<FindingKind, Symptom, Layer, bool, std::string>, std::size_t> places;
  for (const Finding& finding : diagnosis.findings) {
    std::string advice = finding.next_step;
    if (const std::size_t at =
            finding.hosts.empty() ? std::string::npos : advice.find(' ' + finding.hosts[0]);
        at != std::string::npos && finding.kind == FindingKind::host)
      advice.erase(at, finding.hosts[0].size() + 1);
    const std::size_t place = diagnosis.common_cause.empty()
                                  ? entries.size()
                                  : places
                                        .try_emplace({finding.kind, finding.symptom, finding.layer,
                                                      finding.measured.has_value(), advice},
                                                     entries.size())
                                        .first->second;
    if (place == entries.size()) entries.emplace_back();
    entries[place].push_back(&finding);
  }
  return entries;
}

void print_findings(std::ostream& out, const Diagnosis& diagnosis, std::size_t most) {
  const bool layered = is_layered(diagnosis);
  const auto entries = entries_of(diagnosis);
  std::size_t shown = 0;
  for (std::size_t i = 0; i < std::min(entries.size(), most); ++i) {
    const Finding& finding = *entries[i][0];
    const std::string layer = layered ? fmt::format(" ({})", name_of(finding.layer)) : "";
    print_wrapped(out, fmt::format("{:>2}. ", i + 1),
                  finding.summary + layer + ": " + finding.evidence + " " + finding.doubt);
    std::vector<std::string> others;
    for (std::size_t j = 1; j < std::min(entries[i].size(), most); ++j)
      others.push_back(in_brief(*entries[i][j]));
    if (!others.empty())
      print_wrapped(out, "    Likewise: ", fmt::format("{}.", fmt::join(others, ", ")));
    print_wrapped(out, "    Next: ", finding.next_step);
    shown += 1 + others.size();
  }
  if (diagnosis.findings.size() > shown)
    out << fmt::format("    and {} more; see diagnose --format csv\n",
                       diagnosis.findings.size() - shown);
}

}  // namespace

std::string headline_of(const Diagnosis& diagnosis) {
  std::string headline =
      diagnosis.verdict == Verdict::fail ? "FAIL: " + count_of(diagnosis.findings.size(), "finding")
      : diagnosis.verdict == Verdict::pass ? "PASS: no fault was found"
                                           : "UNKNOWN: the data allows no verdict";
  if (!diagnosis.warnings.empty()) {
    headline += ", " + count_of(diagnosis.warnings.size(), "warning");
  }
  if (is_layered(diagnosis) && diagnosis.first_short_layer) {
    headline += fmt::format(". The first layer that falls short is {}",
                            name_of(*diagnosis.first_short_layer));
  }
  return headline;
}

std::string tally_of(const Diagnosis& diagnosis) {
  const auto& tally = diagnosis.findings_by_host;
  if (tally.empty()) return "";
  if (tally[0].second == 1)
    return fmt::format("By host: one each on {}.", count_of(tally.size(), "host"));
  std::vector<std::string> items;
  items.reserve(tally.size());
  for (const auto& [host, count] : tally) items.push_back(fmt::format("{} ({})", host, count));
  return fmt::format("By host: {}.", list_some(items, 10));
}

bool is_host_name(std::string_view name) {
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  };
  // The reachability pass calls a host rank-N if its name never arrived.
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, fits) &&
         !name.starts_with("rank-");
}

std::string exclude_flag(const Diagnosis& diagnosis) {
  std::vector<std::string> names;
  std::ranges::copy_if(diagnosis.excluded_hosts, std::back_inserter(names), is_host_name);
  if (names.empty() || (diagnosis.healthy_hosts.empty() && diagnosis.uncleared_hosts.empty()))
    return "";
  return fmt::format("--exclude={}", fmt::join(names, ","));
}

std::string exclude_caveat(const Diagnosis& diagnosis) {
  std::vector<std::string> names;
  for (const std::string& host : diagnosis.excluded_hosts) {
    if (!is_host_name(host)) names.push_back('"' + host + '"');
  }
  if (names.empty()) return "";
  return fmt::format("Leave out {} by hand: Slurm would not take that as the name of one host.",
                     list_some(names));
}

void print_verdict(std::ostream& out, const Diagnosis& diagnosis, std::size_t most) {
  out << headline_of(diagnosis) << ".\n";
  print_wrapped(out, "", diagnosis.common_cause);
  print_wrapped(out, "", tally_of(diagnosis));
  print_findings(out, diagnosis, most);
  if (const std::string flag = exclude_flag(diagnosis); !flag.empty())
    out << "For Slurm: " << flag << '\n';
  print_wrapped(out, "", exclude_caveat(diagnosis));
  print_coverage(out, diagnosis.coverage, most);
  print_list(out, "Warning: ", diagnosis.warnings, most);
  print_list(out, "Note: ", diagnosis.properties, most);
  print_wrapped(out, "Basis: ", diagnosis.basis);
}

std::vector<Row> tier_rows(const Diagnosis& diagnosis, RateUnit unit) {
  std::vector<const Tier*> tiers;
  for (const Tier& tier : diagnosis.tiers) tiers.push_back(&tier);
  std::ranges::stable_sort(tiers, {}, [](const Tier* tier) {
    return std::pair{tier->layer, !tier->local};
  });
  std::vector<Row> rows{
      {"layer", "tier", "pairs", std::string(name_of(unit)), "of line rate", "latency us"}};
  for (const Tier* tier : tiers) {
    const auto& share = tier->share_of_expected;
    rows.push_back({std::string(name_of(tier->layer)), title_of(*tier), fmt::to_string(tier->pairs),
                    tier->GBps ? format_number(in_unit(*tier->GBps, unit)) : "",
                    share ? fmt::format("{:.0f}%", 100 * *share) : "",
                    tier->latency_us ? format_number(*tier->latency_us) : ""});
  }
  return rows;
}

void print_tiers(std::ostream& out, const Diagnosis& diagnosis, RateUnit unit) {
  if (diagnosis.tiers.empty()) return;
  out << "\nA typical pair, one way\n";
  print_columns(out, tier_rows(diagnosis, unit), "llr");
}

}  // namespace commgauge
