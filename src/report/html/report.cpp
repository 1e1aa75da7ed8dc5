#include "report/html/report.hpp"

#include <algorithm>

#include "formats/text/harmless.hpp"
#include "formats/text/words.hpp"
#include "report/comparison.hpp"
#include "report/framework_flags.hpp"
#include "report/html/sections.hpp"
#include "report/step.hpp"
#include "results/text.hpp"

namespace commgauge::html {
namespace {

Html failures_of(const std::vector<Change>& failures) {
  std::vector<std::string> sentences;
  for (const Change& failure : failures) sentences.push_back(describe(failure));
  return failures.empty() ? Html{} : fill("<h3>Failures</h3>{}", list_of(sentences));
}

Html changes_under(std::string_view title, const std::vector<Change>& changes, std::size_t most) {
  std::vector<Row> rows{{"what", "sizes", "time after / before, mean over those sizes",
                         "95% interval", "rate after / before"}};
  for (const Change& change : changes) {
    const bool has_size = !has(change.example.op, trait::sizeless);
    rows.push_back(
        {change.subject,
         !has_size
             ? ""
             : format_memory(change.min_bytes) + (change.max_bytes > change.min_bytes
                                                      ? " to " + format_memory(change.max_bytes)
                                                      : ""),
         fmt::format("{:.2f}× the time, {}", change.time_ratio,
                     change.time_ratio > 1 ? "slower" : "faster"),
         change.interval
             ? fmt::format("{:.2f} to {:.2f}×", change.interval->low, change.interval->high)
             : "",
         change.min_bytes >= 64 * kibibyte ? fmt::format("{:.0f}%", 100 / change.time_ratio) : ""});
  }
  return changes.empty() ? Html{} : fill("<h3>{}</h3>{}", title, table_of(rows, "lr", most));
}

Html breakdown_of(const StepTime& step) {
  Html bar;
  Html rows;
  std::size_t colour = 0;
  for (const auto& [name, time_us, remark] : parts_of(step)) {
    const double percent = step.total_us > 0 ? 100 * time_us / step.total_us : 0;
    bar +=
        fill(R"(<div class="c{0}" style="width:{1:.3f}%" data-tip="{2} | {3} | {1:.1f}%"></div>)",
             colour, percent, name, format_time(time_us));
    rows += fill(R"(<tr><td><i class="swatch c{}"></i>{}</td><td class="r">{}</td>)"
                 R"(<td class="r">{:.1f}%</td><td>{}</td></tr>)",
                 colour++, name, format_time(time_us), percent, remark);
  }
  return fill(R"(<div class="stack">{}</div><div class="wide"><table><tr><th>part</th>)"
              R"(<th class="r">time</th><th class="r">share</th><th></th></tr>{}</table></div>)",
              bar, rows);
}

}  // namespace

std::string results_page(const std::vector<Dataset>& datasets, RateUnit unit) {
  std::vector<std::string> names(datasets.size());
  std::ranges::transform(datasets, names.begin(), &Dataset::name);
  return page_of(list_some(names, 2), incomplete_runs(datasets) + verdicts(datasets),
                 {{"Links", link_maps(datasets, unit)},
                  {"Hosts", host_tables(datasets, unit)},
                  {"Bandwidth and time", size_charts(datasets, unit)},
                  {"Scaling", scaling_charts(datasets)},
                  {"Under load", congestion_section(datasets, unit)},
                  {"Overlap with computation", overlap_section(datasets)},
                  {"Mailbox", mailbox_rates(datasets, unit)},
                  {"Without a result", missing_measurements(datasets)},
                  {"Provenance", provenance(datasets, unit)}});
}

std::string comparison_page(const Comparison& comparison, const std::vector<Dataset>& sides,
                            std::string_view title, double threshold, RateUnit unit) {
  std::vector<Row> differences{{"", sides.at(0).name, sides.at(1).name}};
  for (const auto& [what, baseline, candidate] : comparison.differences) {
    differences.push_back({what, baseline, candidate});
  }
  const Html body = fill("<p>{}</p>", comparison.basis) + coverage_list(comparison.coverage) +
                    list_of(comparison.warnings) + failures_of(comparison.failures) +
                    changes_under("Changes", hosts_first(comparison.changes), 20) +
                    changes_under("Could be noise", comparison.undecided, 5);
  return page_of(title,
                 incomplete_runs(sides) + banner(tone_of(comparison.verdict),
                                                 upper_case(name_of(comparison.verdict)), body),
                 {{"After against before", ratio_charts(sides, threshold)},
                  {"What else differs", table_of(differences, "l")},
                  {"Links", link_maps(sides, unit)},
                  {"Hosts", host_tables(sides, unit)},
                  {"Bandwidth and time", size_charts(sides, unit)},
                  {"Under load", congestion_section(sides, unit)},
                  {"Overlap with computation", overlap_section(sides)},
                  {"Without a result", missing_measurements(sides)},
                  {"Provenance", provenance(sides, unit)}});
}

std::string step_page(const std::string& workload, const StepTime& step,
                      const std::vector<std::string>& warnings) {
  std::vector<std::string> caveats = warnings;
  caveats.emplace_back("compute times come from the workload file, and are not measured");
  return page_of(short_path(workload),
                 banner(Tone::strong, describe_total(step), list_of(describe_step(step))),
                 {{"Where the time goes", breakdown_of(step)},
                  {"The costliest operations", table_of(costliest_operations(step), "llrrrrl")},
                  {"Bear in mind", list_of(caveats)}});
}

std::string plan_page(const PlanReport& report) {
  const LayoutEstimate& best = report.best();
  const bool fits = best.memory.fits();
  std::vector<std::string> facts = describe_step(best.time);
  facts.insert(facts.begin(), describe_job(report.plan.job));
  std::vector<std::string> caveats = plan_caveats(report);
  caveats.insert(caveats.end(), report.warnings.begin(), report.warnings.end());
  Html flags;
  for (const Framework framework :
       {Framework::megatron, Framework::nanotron, Framework::torchtitan}) {
    const auto [title, text] = framework_flags(framework, report.plan.job, best);
    flags += fill("<h3>{}</h3>", title);
    for (const std::string_view line : split_words(text, "\n")) {
      Html words;
      for (const std::string_view word : split_words(line, " "))
        words += fill("<span>{}</span> ", word);
      flags += fill("<p><code>{}</code></p>", words);
    }
  }
  return page_of(
      report.plan.job.model.name,
      banner(fits ? Tone::strong : Tone::bad,
             fits ? describe_total(best.time) : headline_of(report), list_of(facts)),
      {{"Layouts", table_of(layout_rows(report), layout_alignment)},
       {"Where the time goes", breakdown_of(best.time)},
       {"Memory", table_of(memory_rows(best), "lrl")},
       {"The costliest operations", table_of(costliest_operations(best.time), "llrrrrl")},
       {"Flags", fits ? flags : Html{}},
       {"Bear in mind", list_of(caveats)}});
}

}  // namespace commgauge::html
