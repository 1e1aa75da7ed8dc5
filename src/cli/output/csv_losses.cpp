#include "cli/output/csv_losses.hpp"

#include <deque>
#include <iostream>

#include "analysis/diagnose/assess.hpp"
#include "analysis/history/nights.hpp"
#include "cli/output/output.hpp"
#include "formats/csv/lost_verdict.hpp"
#include "results/text.hpp"

namespace commgauge::cli {
namespace {

constexpr double longest_gap_in_group_s = 3600;

// The runs that a diagnosis may judge together, the earliest first. One that has no records has no
// rows to mark, so it goes with the one before it, or else with the next.
std::vector<RunPart> groups_of(const Results& results) {
  std::set<int> with_rows;
  for (const Record& record : results.records) with_rows.insert(with_rows.end(), record.run);
  const auto has_rows = [&](const RunPart& part) {
    return std::ranges::any_of(part.launches, [&](int index) { return with_rows.contains(index); });
  };
  std::vector<RunPart> groups;
  for (const RunPart& run : runs_in_order(results)) {
    const bool is_apart =
        groups.empty() ||
        (run.stamp.time_s > groups.back().stamp.time_s.value_or(0) + longest_gap_in_group_s &&
         has_rows(run) && has_rows(groups.back()));
    if (is_apart) groups.emplace_back();
    groups.back().stamp = run.stamp;
    std::ranges::copy(run.launches, std::back_inserter(groups.back().launches));
  }
  return groups;
}

class LossFinder {
 public:
  explicit LossFinder(const Results& results) : of_launch_(results.provenance.size()) {
    const std::vector<RunPart> groups = groups_of(results);
    if (groups.size() == 1) examine(results, groups[0]);
    if (groups.size() < 2) return;
    std::vector<Results> split = split_into(results, groups);
    for (const Coverage& entry : results.unread) {
      const auto time_s = seconds_of(entry.started);
      const auto own = std::find_if(groups.begin(), groups.end() - 1, [&](const RunPart& group) {
        return time_s && group.stamp.time_s >= time_s;
      });
      split[static_cast<std::size_t>(own - groups.begin())].unread.push_back(entry);
    }
    for (std::size_t i = 0; i < groups.size(); ++i) examine(split[i], groups[i]);
  }

  [[nodiscard]] std::span<const LostVerdict* const> of_launch() const { return of_launch_; }

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    if (!losses_.empty())
      all.emplace_back(
          "the verdict on these results rests on more than CSV holds, so diagnose will not pass "
          "this CSV; keep the result file, or use --format json");
    if (!wrongly_blamed_.empty())
      all.push_back(fmt::format(
          "without what CSV leaves out, diagnose would blame {}, which the results themselves do "
          "not; drain no host by this CSV",
          list_some({wrongly_blamed_.begin(), wrongly_blamed_.end()})));
    if (loses_warnings_ && losses_.empty())
      all.emplace_back(
          "CSV leaves out what some of the diagnosis's warnings rest on; for --strict, use the "
          "result file");
    return all;
  }

 private:
  void examine(const Results& results, const RunPart& group) {
    const Assessment whole = assess(results, {});
    if (whole.decisions.verdict == Verdict::pass && whole.warnings.empty()) return;
    Results bare{{}, results.records};
    for (const Provenance& launch : results.provenance)
      bare.provenance.push_back(kept_by_csv(launch));
    const Assessment rest = assess(bare, {});
    loses_warnings_ |= rest.warnings.size() < whole.warnings.size();
    std::ranges::set_difference(rest.decisions.excluded, whole.decisions.excluded,
                                std::inserter(wrongly_blamed_, wrongly_blamed_.end()), ByName());

    Names hosts;
    std::ranges::set_difference(rest.decisions.cleared, whole.decisions.cleared,
                                std::back_inserter(hosts), ByName());
    const auto gaps = [](const Assessment& one) {
      return std::ranges::count(one.coverage, CoverageStatus::untested, &CoverageItem::status);
    };
    const bool looks_better =
        rest.faults.empty() && (!whole.faults.empty() || gaps(rest) < gaps(whole));
    if (hosts.empty() && !looks_better) return;
    losses_.push_back({!whole.faults.empty(), {hosts.begin(), hosts.end()}});
    for (const int launch : group.launches)
      of_launch_[static_cast<std::size_t>(launch)] = &losses_.back();
  }

  std::deque<LostVerdict> losses_;
  std::vector<const LostVerdict*> of_launch_;
  Hosts wrongly_blamed_;
  bool loses_warnings_ = false;
};

}  // namespace

void print_csv(const Results& results) {
  const LossFinder finder(results);
  warn(finder.warnings());
  write_csv(std::cout, results, finder.of_launch());
}

}  // namespace commgauge::cli
