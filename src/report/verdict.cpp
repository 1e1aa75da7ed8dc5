#include "report/verdict.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>
#include <sstream>

#include "commgauge/text.hpp"
#include "report/columns.hpp"

namespace commgauge {
namespace {

constexpr std::size_t page_width = 100;

void print_wrapped(std::ostream& out, const std::string& lead, const std::string& text) {
  if (text.empty()) return;
  std::string line = lead;
  std::istringstream words(printable(text));
  bool empty = true;
  for (std::string word; words >> word; empty = false) {
    if (!empty && line.size() + 1 + word.size() > page_width) {
      out << line << '\n';
      line = std::string(lead.size(), ' ') + word;
    } else {
      line += (empty ? "" : " ") + word;
    }
  }
  out << line << '\n';
}

void print_list(std::ostream& out, const std::string& lead, const std::vector<std::string>& items,
                std::size_t most) {
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) print_wrapped(out, lead, items[i]);
  if (items.size() > most)
    out << fmt::format("{}{} more; see diagnose --format json\n", lead, items.size() - most);
}

// The line is meant to be pasted into a shell, and the names may come from anyone's file.
std::string shell_word(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == ',';
  });
  if (plain) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

bool is_layered(const Diagnosis& diagnosis) {
  const auto above_host_memory = [](const auto& item) { return item.layer != Layer::host_memory; };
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

std::string exclude_flag(const Diagnosis& diagnosis) {
  if (diagnosis.excluded_hosts.empty() || diagnosis.healthy_hosts.empty()) return "";
  return "--exclude=" +
         printable(shell_word(fmt::format("{}", fmt::join(diagnosis.excluded_hosts, ","))));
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
  print_list(out, "Unknown: ", diagnosis.unknowns, most);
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
