#include "analysis/diagnose/slowness/background.hpp"

#include <algorithm>
#include <unordered_set>

#include "results/text.hpp"

namespace commgauge {

void report_the_rest(MatrixDiagnosis& diagnosis, Metric metric, Background& all,
                     const Scatter& scatter) {
  std::vector<Property>& notes = diagnosis.whole.properties;
  if (!all.rarely_bad.empty())
    notes.push_back({property::RarelyBadPairs{metric, diagnosis.pairs_of(all.rarely_bad)}});
  if (!all.undecided.empty()) {
    diagnosis.leave_untested(reason::TooFewRepeats{metric, diagnosis.pairs_of(all.undecided)},
                             all.undecided);
  }
  if (all.cleared > 0) notes.push_back({property::RecoveredPairs{metric, all.cleared}});
  if (all.cleared + all.scattered.size() > 2) {
    if (const auto all_over = scatter.summary()) notes.push_back({*all_over});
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
    diagnosis.leave_untested(reason::ScatteredSlowPairs{metric, diagnosis.pairs_of(links), is_deep},
                             links);
  }
}

}  // namespace commgauge
