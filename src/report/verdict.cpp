#include "report/verdict.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "commgauge/text.hpp"
#include "report/columns.hpp"
#include "report/coverage.hpp"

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
  const std::vector<Finding>& findings = diagnosis.findings;
  const bool layered = is_layered(diagnosis);
  out << headline_of(diagnosis) << ".\n";
  for (std::size_t i = 0; i < std::min(findings.size(), most); ++i) {
    const Finding& finding = findings[i];
    const std::string layer = layered ? fmt::format(" ({})", name_of(finding.layer)) : "";
    print_wrapped(out, fmt::format("{:>2}. ", i + 1),
                  finding.summary + layer + ": " + finding.evidence + " " + finding.doubt);
    print_wrapped(out, "    Next: ", finding.next_step);
  }
  if (findings.size() > most) {
    out << fmt::format("    and {} more; see diagnose --format csv\n", findings.size() - most);
  }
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
    rows.push_back({std::string(name_of(tier->layer)), tier->name, fmt::to_string(tier->pairs),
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
