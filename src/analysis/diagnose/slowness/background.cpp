#include "analysis/diagnose/slowness/background.hpp"

#include <algorithm>
#include <unordered_set>

#include "results/text.hpp"

namespace commgauge {

void report_the_rest(MatrixDiagnosis& diagnosis, Metric metric, Background& all,
                     const Scatter& scatter) {
  std::vector<std::string>& notes = diagnosis.whole.properties;
  if (!all.rarely_bad.empty()) {
    notes.push_back(fmt::format(
        "{} had poor {} too rarely to blame; a longer --soak would show whether it recurs: {}.",
        count_of(all.rarely_bad.size(), "pair"), name_of(metric),
        diagnosis.list_pairs(all.rarely_bad)));
  }
  if (!all.undecided.empty()) {
    diagnosis.leave_untested(
        fmt::format(
            "Too few repeats tell a blip from an intermittent fault in {}; measure again: {}.",
            name_of(metric), diagnosis.list_pairs(all.undecided)),
        all.undecided);
  }
  if (all.cleared > 0) {
    notes.push_back(
        fmt::format("{} looked poor in {} but recovered when measured again: congestion or a blip.",
                    count_of(all.cleared, "pair"), name_of(metric)));
  }
  if (all.cleared + all.scattered.size() > 2) {
    if (std::string text = scatter.describe(); !text.empty()) notes.push_back(std::move(text));
  }
  if (all.scattered.empty()) return;
  std::ranges::stable_sort(all.scattered, std::greater(), &std::pair<double, const Link*>::first);
  std::array<Links, 2> by_depth;  // those deeper than collisions go, and the rest
  std::unordered_set<const Link*> seen;
  for (const auto& [shortfall, link] : all.scattered) {
    if (!seen.insert(link).second) continue;
    const bool is_deep =
        metric == Metric::bandwidth && shortfall > thresholds.scatter.deepest_collision.log();
    by_depth.at(is_deep ? 0 : 1).push_back(link);
    diagnosis.suspect(*link, metric);
  }
  for (const Links& links : by_depth) {
    if (links.empty()) continue;
    const bool is_deep = &links == by_depth.data();
    diagnosis.leave_untested(
        fmt::format("{} had {} {}, which may be {} or noise; measure again alone, with "
                    "links --serial or with check and a larger --budget: {}.",
                    count_of(links.size(), "pair"), is_deep ? "under a fifth of the usual" : "poor",
                    name_of(metric), is_deep ? "a fault" : "congestion",
                    diagnosis.list_pairs(links)),
        links);
    diagnosis.whole.coverage.back().may_be_congestion = !is_deep;
  }
}

}  // namespace commgauge
