#include "report/verdict.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <set>

#include "report/columns.hpp"
#include "report/coverage.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

bool is_layered(const Diagnosis& diagnosis) {
  const auto above_host_memory = [](const auto& item) {
    return item.layer != Layer::host_memory && item.layer != Layer::hardware;
  };
  return std::ranges::any_of(diagnosis.tiers, above_host_memory) ||
         std::ranges::any_of(diagnosis.findings, above_host_memory);
}

// Beside a fault, "host memory" would be taken for the cause.
std::string_view test_of(Layer layer) {
  return layer == Layer::host_memory ? "without GPUs" : name_of(layer);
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
  return text + (finding.metric == Metric::latency
                     ? fmt::format(" ({:.1f} times the latency)", ratio)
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

bool excludes_an_end_of_a_path(const Diagnosis& diagnosis) {
  std::set<std::string_view> excluded(diagnosis.excluded_hosts.begin(),
                                      diagnosis.excluded_hosts.end());
  for (const Finding& finding : diagnosis.findings) {
    if (finding.kind == FindingKind::pair && finding.hosts.front() != finding.hosts.back())
      continue;
    for (const std::string& host : finding.hosts) excluded.erase(host);
  }
  return !excluded.empty();
}

void print_finding(std::ostream& out, std::size_t number, const Finding& finding,
                   const std::vector<std::string>& others, bool names_layer) {
  const std::string layer = names_layer && finding.layer != Layer::hardware
                                ? fmt::format(" ({})", test_of(finding.layer))
                                : "";
  out << '\n';
  print_wrapped(out, fmt::format("{:>2}. ", number), finding.summary + layer + '.', Tone::bad);
  print_wrapped(out, "    Why:        ", finding.evidence, Tone::strong);
  print_wrapped(out, "    Caveat:     ", finding.doubt, Tone::strong);
  if (!others.empty())
    print_wrapped(out, "    Likewise:   ", fmt::format("{}.", fmt::join(others, ", ")),
                  Tone::strong);
  print_wrapped(out, "    What to do: ", finding.next_step, Tone::strong);
}

void print_findings(std::ostream& out, const Diagnosis& diagnosis, std::size_t most) {
  if (diagnosis.findings.empty()) return;
  print_wrapped(out, "", diagnosis.common_cause);
  print_wrapped(out, "", tally_of(diagnosis));
  const bool names_layers = is_layered(diagnosis);
  const auto entries = entries_of(diagnosis);
  std::size_t shown = 0;
  for (std::size_t i = 0; i < std::min(entries.size(), most); ++i) {
    std::vector<std::string> others;
    for (std::size_t j = 1; j < std::min(entries[i].size(), most); ++j)
      others.push_back(in_brief(*entries[i][j]));
    print_finding(out, i + 1, *entries[i][0], others, names_layers);
    shown += 1 + others.size();
  }
  out << '\n';
  if (diagnosis.findings.size() > shown) {
    out << fmt::format("And {} more. To list them all, run commgauge diagnose --format csv.\n",
                       diagnosis.findings.size() - shown);
  }
  if (const std::string flag = exclude_flag(diagnosis); !flag.empty()) {
    out << "For Slurm: " << flag << '\n';
    if (excludes_an_end_of_a_path(diagnosis))
      out << "That leaves out one host of each bad path. The host itself may be healthy, so do not "
             "drain it.\n";
  }
  print_wrapped(out, "", exclude_caveat(diagnosis));
}

}  // namespace

std::string headline_of(const Diagnosis& diagnosis) {
  std::string headline =
      diagnosis.verdict == Verdict::fail ? "FAIL: " + count_of(diagnosis.findings.size(), "finding")
      : diagnosis.verdict == Verdict::pass ? "PASS: no fault was found"
                                           : "UNKNOWN: the results are not enough for a verdict";
  if (!diagnosis.warnings.empty())
    headline += ", with " + count_of(diagnosis.warnings.size(), "warning");
  const auto is_above_the_first = [&](const Finding& finding) {
    return finding.layer != diagnosis.first_short_layer && finding.layer != Layer::hardware;
  };
  if (diagnosis.first_short_layer && std::ranges::any_of(diagnosis.findings, is_above_the_first)) {
    headline += fmt::format(". Start with the first test that failed ({})",
                            test_of(*diagnosis.first_short_layer));
  }
  return headline;
}

std::string tally_of(const Diagnosis& diagnosis) {
  const auto& tally = diagnosis.findings_by_host;
  if (tally.empty()) return "";
  if (tally[0].second == 1)
    return fmt::format("They are spread over {}, one on each.", count_of(tally.size(), "host"));
  std::vector<std::string> items;
  items.reserve(tally.size());
  for (const auto& [host, count] : tally) items.push_back(fmt::format("{} ({})", host, count));
  return fmt::format("Findings for each host: {}.", list_some(items, 10));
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

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::pass   ? Tone::good
         : verdict == Verdict::fail ? Tone::bad
                                    : Tone::doubtful;
}

void print_remarks(std::ostream& out, const std::string& lead,
                   const std::vector<std::string>& remarks, std::size_t most,
                   std::optional<Tone> tone) {
  for (std::size_t i = 0; i < std::min(remarks.size(), most); ++i)
    print_wrapped(out, lead, remarks[i], tone);
  if (remarks.size() > most)
    print_wrapped(out, lead, fmt::format("{} more; see --format json.", remarks.size() - most),
                  tone);
}

void print_verdict(std::ostream& out, const Diagnosis& diagnosis, std::size_t most) {
  out << coloured(out, tone_of(diagnosis.verdict), headline_of(diagnosis) + '.') << '\n';
  print_findings(out, diagnosis, most);
  print_unresolved(out, diagnosis.coverage, most);
  print_remarks(out, "Warning: ", diagnosis.warnings, most, Tone::doubtful);
  print_wrapped(out, "", diagnosis.basis);
}

}  // namespace commgauge
