#include "analysis/compare/gaps.hpp"

#include <algorithm>
#include <set>

namespace commgauge {
namespace {

// A change over a range of sizes shows at one of them if they lie no further apart. It is also the
// step by which the budget of `check` moves the end of its sweeps.
constexpr Bytes widest_step = 4;

sweep_gap::Sizes gap_sizes(const std::vector<Bytes>& sizes) {
  return {sizes.size(), sizes.size() > 3 ? std::vector{sizes.front(), sizes.back()} : sizes};
}

class Gaps {
 public:
  Gaps(const std::array<const Results*, 2>& sides, const SweepKeys& keys)
      : sides_(sides), keys_(keys) {}

  std::vector<ComparisonCoverage> run(const Matching& matching) {
    for (const Profile& profile : matching.profiles) add_profile(profile);
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Record* record : matching.unmatched.at(side)) add_unmatched(side, *record);
      add_losses(side);
    }
    for (const auto& [sweep, rows] : rows_)
      coverage_.push_back({CoverageStatus::tested, ComparisonCoverage::SharedRows{sweep, rows}});
    for (auto& [key, pairs] : gaps_) {
      const auto& [sweep, status, why] = key;
      coverage_.push_back({status, ComparisonCoverage::SweepGap{sweep, why, std::move(pairs)}});
    }
    return std::move(coverage_);
  }

 private:
  // The pairs of a matrix that have the same gap share an entry.
  void add(const Record& record, CoverageStatus status, const sweep_gap::Any& why) {
    auto& pairs = gaps_[{keys_.of(record), status, why}];
    if (!record.src.empty()) pairs.emplace_back(record.src, record.dst);
  }

  [[nodiscard]] const Provenance& launch_of(std::size_t side, int run) const {
    return run_of(*sides_.at(side), run);
  }

  void add_profile(const Profile& profile) {
    const Record& example = *profile.examples[1];
    if (!profile.rows.empty()) {
      rows_[keys_.of(example)] += profile.rows.size();
      for (const Label end : {example.src, example.dst}) compared_.emplace(example.op, end.view());
    }
    const bool follows_budget = !launch_of(1, example.run).plan.empty();
    std::array<std::vector<Bytes>, 2> lacking;  // far from any size that was compared, and near one
    for (const Bytes bytes : profile.lone_sizes[0]) {
      const auto above = std::ranges::upper_bound(profile.rows, bytes, {}, &MatchedRow::bytes);
      const bool near_above =
          above != profile.rows.end() && above->bytes / widest_step <= std::max<Bytes>(bytes, 1);
      const bool near_below = above != profile.rows.begin() &&
                              bytes / widest_step <= std::prev(above)->bytes * 101 / 100;
      const bool is_near =
          above == profile.rows.end() ? near_below && follows_budget : near_above || near_below;
      lacking.at(is_near ? 1 : 0).push_back(bytes);
    }
    if (!lacking[0].empty())
      add(example, CoverageStatus::untested,
          sweep_gap::LacksSizes{ComparedSide::candidate, gap_sizes(lacking[0])});
    if (!lacking[1].empty())
      add(example, CoverageStatus::partial,
          sweep_gap::CandidateHasNearSizes{gap_sizes(lacking[1])});
    if (!profile.lone_sizes[1].empty())
      add(example, CoverageStatus::absent,
          sweep_gap::LacksSizes{ComparedSide::baseline, gap_sizes(profile.lone_sizes[1])});
    if (!profile.old_failures.empty())
      add(example, CoverageStatus::untested,
          sweep_gap::BaselineFailed{profile.old_failures[0]->bytes});
    for (std::size_t side = 0; side < 2; ++side) add_uneven_launches(profile, side);
  }

  // Only nccl-tests and we say when a run has finished. Another tool's run that hung just stops.
  void add_uneven_launches(const Profile& profile, std::size_t side) {
    const Record& example = *profile.examples.at(side);
    const bool has_footer =
        example.method->tool.empty() || example.method->tool.view().ends_with("ccl-tests");
    for (const int run : has_footer ? std::vector<int>() : profile.short_runs.at(side)) {
      add(example, CoverageStatus::untested,
          sweep_gap::LaunchStopsShort{side_at(side), launch_of(side, run).imported_from});
    }
    std::size_t most = 0;
    for (const MatchedRow& row : profile.rows) most = std::max(most, row.sides.at(side).size());
    std::vector<Bytes> thin;
    for (const MatchedRow& row : profile.rows) {
      if (row.sides.at(side).size() < most) thin.push_back(row.bytes);
    }
    if (!thin.empty())
      add(example, CoverageStatus::partial,
          sweep_gap::SomeLaunchesLackSizes{side_at(side), gap_sizes(thin)});
  }

  [[nodiscard]] bool was_outside_the_job(Endpoint endpoint) const {
    const std::vector<Provenance>& runs = sides_[1]->provenance;
    return !runs.empty() && std::ranges::all_of(runs, [&](const Provenance& run) {
      return !run.ranks.empty() && std::ranges::count(run.hosts, endpoint.host().view()) == 0;
    });
  }

  void add_unmatched(std::size_t side, const Record& record) {
    using sweep_gap::Unmatched;
    const bool is_pair = !record.src.empty();
    if (record.status == Status::failed || record.status == Status::timeout) {
      add(record, CoverageStatus::untested, sweep_gap::FailedAlone{side_at(side)});
    } else if (side == 1 || record.status == Status::skipped) {
      add(record, CoverageStatus::absent, Unmatched::baseline_lacks_it);
    } else if (is_pair && compared_.contains({record.op, record.src.view()}) &&
               compared_.contains({record.op, record.dst.view()})) {
      add(record, CoverageStatus::partial, Unmatched::candidate_has_other_pairs);
    } else if (is_pair && (was_outside_the_job(record.src) || was_outside_the_job(record.dst))) {
      add(record, CoverageStatus::absent, Unmatched::candidate_has_other_hosts);
    } else if (is_pair) {
      add(record, CoverageStatus::untested, Unmatched::candidate_lacks_pairs);
    } else {
      add(record, CoverageStatus::untested, sweep_gap::CandidateLacksSweep{record.ranks});
    }
  }

  void add_losses(std::size_t side) {
    for (const Coverage& entry : sides_.at(side)->unread) {
      // Moving a temporary here trips GCC 12's -Wmaybe-uninitialized.
      const ComparisonCoverage unread{entry.status, ComparisonCoverage::UnreadInput{entry}};
      coverage_.push_back(unread);
    }
    // A log that is known to have ended early has a failed record, which speaks for it.
    const auto unfinished =
        std::ranges::count_if(sides_.at(side)->provenance, [](const Provenance& run) {
          return run.state != RunState::complete && run.imported_from.empty();
        });
    if (unfinished == 0) return;
    coverage_.push_back(
        {CoverageStatus::untested, ComparisonCoverage::UnfinishedLaunches{
                                       side_at(side), static_cast<std::size_t>(unfinished)}});
  }

  std::array<const Results*, 2> sides_;
  const SweepKeys& keys_;
  std::vector<ComparisonCoverage> coverage_;
  std::map<SweepKey, std::size_t> rows_;
  std::map<std::tuple<SweepKey, CoverageStatus, sweep_gap::Any>,
           std::vector<std::pair<Label, Label>>>
      gaps_;
  std::set<std::pair<Operation, std::string_view>> compared_;  // endpoints
};

}  // namespace

std::vector<ComparisonCoverage> coverage_of(const std::array<const Results*, 2>& sides,
                                            const Matching& matching, const SweepKeys& keys) {
  return Gaps(sides, keys).run(matching);
}

}  // namespace commgauge
