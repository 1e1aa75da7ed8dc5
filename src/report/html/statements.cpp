// The sections that are words and tables.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "formats/text/harmless.hpp"
#include "report/coverage.hpp"
#include "report/html/sections.hpp"
#include "report/inputs.hpp"
#include "report/message_tables.hpp"
#include "report/tables.hpp"
#include "report/verdict.hpp"
#include "results/text.hpp"

namespace commgauge::html {
namespace {

constexpr std::size_t most_listed = 40;
constexpr std::size_t most_unfolded = 5;
constexpr std::size_t most_launches = 12;
constexpr std::size_t longest_line = 120;
// Of findings, and of records without a result. Beyond this, a page is no way to read them.
constexpr std::size_t most_folded = 2000;

Html findings_of(const Diagnosis& diagnosis) {
  std::array<Html, 2> items;  // those that show, and those that are folded away
  for (std::size_t i = 0; i < std::min(diagnosis.findings.size(), most_folded); ++i) {
    const Finding& finding = diagnosis.findings[i];
    const std::string layer =
        finding.layer == Layer::host_memory ? "" : fmt::format(" ({})", name_of(finding.layer));
    items.at(i < most_unfolded ? 0 : 1) +=
        fill("<li><b>{}</b>{}. {} {}<br><span class=\"next\">What to do: {}</span></li>\n",
             finding.summary, layer, finding.evidence, finding.doubt, finding.next_step);
  }
  if (items[0].empty()) return {};
  Html list;
  if (!diagnosis.common_cause.empty())
    list = fill("<p>{} {}</p>", diagnosis.common_cause, tally_of(diagnosis));
  list += fill(R"(<ol class="findings">{}</ol>)", items[0]);
  if (!items[1].empty()) {
    list += folded(fmt::format("{} more", diagnosis.findings.size() - most_unfolded),
                   fill(R"(<ol class="findings">{}</ol>)", items[1]));
  }
  if (diagnosis.findings.size() > most_folded) {
    list += fill("<p>And {} more; see <code>commgauge diagnose --format csv</code>.</p>",
                 diagnosis.findings.size() - most_folded);
  }
  if (const std::string flag = exclude_flag(diagnosis); !flag.empty()) {
    list += fill("<p>For Slurm: <code>{}</code></p>", flag);
  }
  if (const std::string caveat = exclude_caveat(diagnosis); !caveat.empty())
    list += fill("<p>{}</p>", caveat);
  return list;
}

Html facts_of(const Provenance& run) {
  Html facts;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) facts += fill("<dt>{}</dt><dd>{}</dd>\n", name, value);
  };
  add("file", run.imported_from);
  add("state", fmt::format("{} {}", name_of(run.state), first_line(run.state_detail)));
  add("command", fmt::format("{}", fmt::join(run.command, " ")));
  add("commgauge", run.version);
  if (run.duration_s > 0) add("duration", format_time(run.duration_s * 1e6));
  add("hosts", list_some(run.hosts, most_folded));
  std::set<std::string> gpus;
  for (const RankInfo& rank : run.ranks) {
    if (rank.gpu) gpus.insert(rank.gpu->name);
  }
  add("GPUs", fmt::format("{}", fmt::join(gpus, ", ")));
  for (const Facts* group : {&run.libraries, &run.network, &run.settings}) {
    for (const auto& [name, value] : *group) add(name, value);
  }
  for (const auto& [name, value] : run.slurm) add("Slurm " + name, value);
  return fill("<dl>{}</dl>", facts);
}

bool has_no_verdict(const Dataset& dataset) {
  const Diagnosis& diagnosis = dataset.diagnosis;
  const auto is_matrix = [](const Tier& tier) { return tier.pairs > 1; };
  const auto is_lost = [](const Coverage& entry) {
    return entry.status == CoverageStatus::untested;
  };
  const auto has_plan = [](const Provenance& run) { return !run.plan.empty(); };
  return diagnosis.verdict == Verdict::unknown && !dataset.wants_verdict &&
         std::ranges::none_of(dataset.results.provenance, has_plan) &&
         is_complete(dataset.results) && std::ranges::none_of(dataset.results.unread, is_lost) &&
         std::ranges::none_of(diagnosis.tiers, is_matrix);
}

Html remarks_of(const Diagnosis& diagnosis) {
  std::vector<std::string> remarks;
  for (const std::string& warning : diagnosis.warnings) remarks.push_back("Warning: " + warning);
  remarks.insert(remarks.end(), diagnosis.properties.begin(), diagnosis.properties.end());
  return list_of(remarks);
}

}  // namespace

Html incomplete_runs(const Datasets& datasets) {
  std::vector<std::string> reasons;
  for (const Dataset& dataset : datasets) {
    for (const Provenance& run : dataset.results.provenance) {
      if (run.state == RunState::complete) continue;
      const std::string_view detail = first_line(run.state_detail);
      reasons.push_back(fmt::format(
          "{}: {}{}", run.imported_from.empty() ? dataset.name : short_path(run.imported_from),
          detail.empty() ? "the run was killed, or is still going" : detail,
          run.silent_hosts.empty() ? "" : "; silent: " + list_some(run.silent_hosts)));
    }
  }
  if (reasons.empty()) return {};
  return fill(
      R"(<div class="incomplete">{}</div>)",
      banner(Tone::doubtful, "INCOMPLETE: " + count_of(reasons.size(), "run") + " did not finish",
             list_of(reasons, 3) + Html{"<p>What was not measured may hide a fault.</p>"}));
}

Html coverage_list(const std::vector<Coverage>& coverage, const std::vector<std::string>& notes) {
  std::map<CoverageStatus, std::vector<Html>> items;
  for (const CoverageLine& line : coverage_lines(coverage, most_folded, most_folded)) {
    const Html lead = fill("<b>{}</b>", line.status == CoverageStatus::untested
                                            ? "Unresolved, which rules out a pass: "
                                            : line.lead);
    const std::size_t cut = line.text.size() > 2 * longest_line ? line.text.find(", ", longest_line)
                                                                : std::string::npos;
    items[line.status].push_back(cut == std::string::npos
                                     ? lead + fill("{}", line.text)
                                     : fill("<details><summary>{}{}, …</summary>{}</details>", lead,
                                            line.text.substr(0, cut), line.text.substr(cut + 2)));
  }
  for (const std::string& note : notes) items[CoverageStatus::absent].push_back(fill("{}", note));
  Html all;
  for (const CoverageStatus status : {CoverageStatus::untested, CoverageStatus::tested,
                                      CoverageStatus::partial, CoverageStatus::absent})
    all += list_of(items[status], most_unfolded);
  return all.empty() ? all : fill(R"(<div class="coverage">{}</div>)", all);
}

Html verdicts(const Datasets& datasets) {
  Html all;
  // Those without a verdict share one banner, which still says what they leave out.
  std::vector<std::string> unjudged;
  Diagnosis shared;
  std::vector<std::string> shared_notes;
  for (const Dataset& dataset : datasets) {
    const Diagnosis& diagnosis = dataset.diagnosis;
    if (has_no_verdict(dataset)) {
      unjudged.push_back(dataset.name);
      std::ranges::copy(dataset.results.unread, std::back_inserter(shared.coverage));
      for (const std::string& warning : diagnosis.warnings) add_once(shared.warnings, warning);
      for (const std::string& note : notes_of(dataset.results, Detail::brief))
        add_once(shared_notes, note);
      continue;
    }
    all += banner(tone_of(diagnosis.verdict), prefix_of(dataset, datasets) + headline_of(diagnosis),
                  findings_of(diagnosis) +
                      coverage_list(diagnosis.coverage, notes_of(dataset.results, Detail::brief)) +
                      remarks_of(diagnosis) + fill(R"(<p class="note">{}</p>)", diagnosis.basis));
  }
  if (unjudged.empty()) return all;
  return all + banner(Tone::strong,
                      unjudged.size() == datasets.size() ? "No verdict"
                                                         : "No verdict for " + list_some(unjudged),
                      Html{"<p>A verdict needs many pairs of hosts, which <code>commgauge "
                           "check</code> measures.</p>"} +
                          coverage_list(shared.coverage, shared_notes) + remarks_of(shared));
}

Html mailbox_rates(const Datasets& datasets, RateUnit unit) {
  Html all;
  for (const Dataset& dataset : datasets) {
    for (const auto& [key, rows] : message_tables(dataset.results, unit)) {
      all += fill("<h3>{}</h3>", prefix_of(dataset, datasets) + key.second) +
             table_of(rows, "lrrlrrrrrl");
    }
  }
  return all;
}

Html missing_measurements(const Datasets& datasets) {
  std::vector<Row> rows{{"operation", "where", "size", "status", "reason"}};
  std::size_t count = 0;
  // Failures come before what was only skipped.
  for (const bool skipped : {false, true}) {
    for (const Dataset& dataset : datasets) {
      for (const Record& record : dataset.results.records) {
        if (record.status == Status::ok || (record.status == Status::skipped) != skipped) continue;
        if (++count > most_folded) continue;
        rows.push_back({prefix_of(dataset, datasets) + std::string(name_of(record.op)) +
                            (record.in_place ? ", in place" : ""),

                        record.src.empty()
                            ? count_of(static_cast<std::size_t>(record.ranks), "rank")
                            : fmt::format("{} to {}", record.src, record.dst),
                        has(record.op, trait::sizeless) ? "" : format_memory(record.bytes),
                        std::string(name_of(record.status)), record.reason.str()});
      }
    }
  }
  return table_of(rows, "llrl", most_listed) +
         (count > most_folded
              ? fill("<p>And {} more; see <code>commgauge show --format csv</code>.</p>",
                     count - most_folded)
              : Html{});
}

Html provenance(const Datasets& datasets, RateUnit unit) {
  Html all;
  for (const Dataset& dataset : datasets) {
    std::vector<Row> files = input_rows(dataset.results, unit);
    std::vector<std::string> paths;
    for (const Row& row : files) paths.push_back(row[0]);
    for (std::size_t i = 0; std::string & name : short_paths(paths))
      files[i++][0] = std::move(name);
    if (files.size() > 2) all += table_of(files, input_alignment, most_launches);
    const std::vector<Provenance>& runs = dataset.results.provenance;
    std::array<Html, 2> launches;
    for (std::size_t i = 0; i < std::min(runs.size(), most_folded); ++i) {
      const Provenance& run = runs[i];
      const std::string name =
          !run.imported_from.empty()
              ? short_path(run.imported_from)
              : fmt::format("{}: {} on {}, {}", dataset.name, count_of(run.ranks.size(), "rank"),
                            count_of(run.hosts.size(), "host"), run.started);
      launches.at(i < most_launches ? 0 : 1) +=
          fill("<details{}><summary>{}</summary>{}</details>\n",
               runs.size() + datasets.size() == 2 ? " open" : "", name, facts_of(run));
    }
    all += launches[0] + folded(fmt::format("{} more launches",
                                            std::min(runs.size(), most_folded) - most_launches),
                                launches[1]);
  }
  return all;
}

}  // namespace commgauge::html
