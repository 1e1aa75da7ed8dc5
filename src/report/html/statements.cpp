// The sections that are words and tables.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "commgauge/text.hpp"
#include "report/coverage.hpp"
#include "report/html/sections.hpp"
#include "report/message_tables.hpp"
#include "report/verdict.hpp"

namespace commgauge::html {
namespace {

constexpr std::size_t most_listed = 40;
constexpr std::size_t most_unfolded = 5;
constexpr std::size_t most_launches = 12;

Html findings_of(const Diagnosis& diagnosis) {
  std::array<Html, 2> items;  // those that show, and those that are folded away
  for (std::size_t i = 0; i < std::min(diagnosis.findings.size(), most_findings); ++i) {
    const Finding& finding = diagnosis.findings[i];
    const std::string layer =
        finding.layer == Layer::host_memory ? "" : fmt::format(" ({})", name_of(finding.layer));
    items.at(i < most_unfolded ? 0 : 1) +=
        fill("<li><b>{}</b>{}: {} {}<br><span class=\"next\">Next: {}</span></li>\n",
             finding.summary, layer, finding.evidence, finding.doubt, finding.next_step);
  }
  if (items[0].empty()) return {};
  Html list;
  if (!diagnosis.common_cause.empty())
    list = fill("<p>{} {}</p>", diagnosis.common_cause, tally_of(diagnosis));
  list += fill(R"(<ol class="findings">{}</ol>)", items[0]);
  if (!items[1].empty()) {
    list += fill(
        R"(<details><summary>More findings</summary><ol class="findings" style="counter-reset:finding {}">{}</ol></details>)",
        most_unfolded, items[1]);
  }
  if (diagnosis.findings.size() > most_findings) {
    list += fill("<p>And {} more; see <code>commgauge diagnose --format csv</code>.</p>",
                 diagnosis.findings.size() - most_findings);
  }
  if (const std::string flag = exclude_flag(diagnosis); !flag.empty()) {
    list += fill("<p>For Slurm: <code>{}</code></p>", flag);
  }
  if (const std::string caveat = exclude_caveat(diagnosis); !caveat.empty())
    list += fill("<p>{}</p>", caveat);
  return list;
}

std::vector<Row> facts_of(const Provenance& run) {
  std::vector<Row> rows{{"fact", "value"}};
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) rows.push_back({name, value});
  };
  add("state", fmt::format("{} {}", name_of(run.state), first_line(run.state_detail)));
  add("command", fmt::format("{}", fmt::join(run.command, " ")));
  add("commgauge", run.version);
  if (run.duration_s > 0) add("duration", format_time(run.duration_s * 1e6));
  add("hosts", list_some(run.hosts, 64));
  std::set<std::string> gpus;
  for (const RankInfo& rank : run.ranks) {
    if (rank.gpu) gpus.insert(rank.gpu->name);
  }
  add("GPUs", fmt::format("{}", fmt::join(gpus, ", ")));
  for (const Facts* facts : {&run.libraries, &run.network, &run.settings}) {
    for (const auto& [name, value] : *facts) add(name, value);
  }
  for (const auto& [name, value] : run.slurm) add("Slurm " + name, value);
  return rows;
}

}  // namespace

Html incomplete_runs(const Datasets& datasets) {
  std::vector<std::string> reasons;
  for (const Dataset& dataset : datasets) {
    for (const Provenance& run : dataset.results.provenance) {
      if (run.state == RunState::complete) continue;
      const std::string_view detail = first_line(run.state_detail);
      reasons.push_back(
          fmt::format("{}: {}{}", run.imported_from.empty() ? dataset.name : run.imported_from,
                      detail.empty() ? "the run was killed, or is still going" : detail,
                      run.silent_hosts.empty() ? "" : "; silent: " + list_some(run.silent_hosts)));
    }
  }
  if (reasons.empty()) return {};
  return fill(
      R"(<div class="incomplete">{}</div>)",
      banner(Tone::unsure, "INCOMPLETE: " + count_of(reasons.size(), "run") + " did not finish",
             list_of(reasons, 3) + Html{"<p>What was not measured may hide a fault.</p>"}));
}

Html coverage_list(const std::vector<Coverage>& coverage) {
  Html items;
  for (const CoverageLine& line : coverage_lines(coverage, most_launches))
    items += fill("<li><b>{}</b>{}</li>\n", line.lead, line.text);
  return items.empty() ? items : fill("<ul>{}</ul>", items);
}

Html verdicts(const Datasets& datasets) {
  Html all;
  for (const Dataset& dataset : datasets) {
    const Diagnosis& diagnosis = dataset.diagnosis;
    const auto is_matrix = [](const Tier& tier) { return tier.pairs > 1; };
    if (diagnosis.verdict == Verdict::unknown && is_complete(dataset.results) &&
        dataset.results.unread.empty() && std::ranges::none_of(diagnosis.tiers, is_matrix)) {
      all += banner(Tone::plain, prefix_of(dataset, datasets) + "No verdict",
                    Html{"<p>A verdict needs many pairs of hosts, which <code>commgauge "
                         "check</code> measures.</p>"});
      continue;
    }
    std::vector<std::string> remarks;
    for (const std::string& warning : diagnosis.warnings) remarks.push_back("Warning: " + warning);
    remarks.insert(remarks.end(), diagnosis.properties.begin(), diagnosis.properties.end());
    all += banner(diagnosis.verdict == Verdict::pass   ? Tone::good
                  : diagnosis.verdict == Verdict::fail ? Tone::bad
                                                       : Tone::unsure,
                  prefix_of(dataset, datasets) + headline_of(diagnosis),
                  findings_of(diagnosis) + coverage_list(diagnosis.coverage) + list_of(remarks) +
                      fill(R"(<p class="note">{}</p>)", diagnosis.basis));
  }
  return all;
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
        if (++count > most_listed) continue;
        rows.push_back({prefix_of(dataset, datasets) + std::string(name_of(record.op)),
                        record.src.empty()
                            ? count_of(static_cast<std::size_t>(record.ranks), "rank")
                            : fmt::format("{} to {}", record.src, record.dst),
                        format_memory(record.bytes), std::string(name_of(record.status)),
                        record.reason.str()});
      }
    }
  }
  return table_of(rows, "llrl") +
         (count > most_listed ? fill("<p>And {} more.</p>", count - most_listed) : Html{});
}

Html provenance(const Datasets& datasets) {
  Html all;
  for (const Dataset& dataset : datasets) {
    const std::vector<Provenance>& runs = dataset.results.provenance;
    std::vector<std::string> notes;
    for (std::size_t i = 0; i < std::min(runs.size(), most_launches); ++i) {
      const Provenance& run = runs[i];
      const std::string name =
          !run.imported_from.empty()
              ? run.imported_from
              : fmt::format("{}: {} on {}, {}", dataset.name, count_of(run.ranks.size(), "rank"),
                            count_of(run.hosts.size(), "host"), run.started);
      all += fill("<details{}><summary>{}</summary>{}</details>\n",
                  runs.size() + datasets.size() == 2 ? " open" : "", name,
                  table_of(facts_of(run), "l"));
      for (const std::string& note : run.notes) add_once(notes, note);
    }
    if (runs.size() > most_launches)
      all += fill("<p>And {} more launches.</p>", runs.size() - most_launches);
    all += list_of(notes);
  }
  return all;
}

}  // namespace commgauge::html
