#include "report/html/report.hpp"

#include <algorithm>

#include "commgauge/text.hpp"
#include "report/comparison.hpp"
#include "report/html/sections.hpp"
#include "report/step.hpp"

namespace commgauge::html {
namespace {

Html changes_under(std::string_view title, const std::vector<Change>& changes, std::size_t most) {
  std::vector<std::string> sentences(changes.size());
  std::ranges::transform(changes, sentences.begin(),
                         [](const Change& one) { return describe(one); });
  return changes.empty() ? Html{} : fill("<h3>{}</h3>{}", title, list_of(sentences, most));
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
  return page_of(list_some(names, 3), incomplete_runs(datasets) + verdicts(datasets),
                 {{"Links", link_maps(datasets, unit)},
                  {"Bandwidth and time", size_charts(datasets, unit)},
                  {"Scaling", scaling_charts(datasets)},
                  {"Mailbox", mailbox_rates(datasets, unit)},
                  {"Without a result", missing_measurements(datasets)},
                  {"Provenance", provenance(datasets)}});
}

std::string comparison_page(const Comparison& comparison, const std::vector<Dataset>& sides,
                            std::string_view title, double threshold, RateUnit unit) {
  std::vector<Row> differences{{"", sides.at(0).name, sides.at(1).name}};
  for (const auto& [what, baseline, candidate] : comparison.differences) {
    differences.push_back({what, baseline, candidate});
  }
  const Tone tone = comparison.verdict == Trend::slower         ? Tone::bad
                    : comparison.verdict == Trend::inconclusive ? Tone::unsure
                                                                : Tone::good;
  const Html body = fill("<p>{}</p>", comparison.basis) + coverage_list(comparison.coverage) +
                    list_of(comparison.warnings) +
                    changes_under("Failures", comparison.failures, 20) +
                    changes_under("Changes", hosts_first(comparison.changes), 40) +
                    changes_under("Could be noise", comparison.undecided, 5);
  return page_of(
      title, incomplete_runs(sides) + banner(tone, upper_case(name_of(comparison.verdict)), body),
      {{"After against before", ratio_charts(sides, threshold)},
       {"What else differs", table_of(differences, "l")},
       {"Links", link_maps(sides, unit)},
       {"Bandwidth and time", size_charts(sides, unit)},
       {"Without a result", missing_measurements(sides)},
       {"Provenance", provenance(sides)}});
}

std::string step_page(const std::string& workload, const StepTime& step) {
  std::vector<std::string> caveats = step.warnings;
  caveats.emplace_back("compute times come from the workload file, and are not measured");
  return page_of(workload, banner(Tone::plain, describe_total(step), list_of(describe_step(step))),
                 {{"Where the time goes", breakdown_of(step)},
                  {"The costliest operations", table_of(costliest_operations(step), "llrrrrl")},
                  {"Bear in mind", list_of(caveats)}});
}

}  // namespace commgauge::html
