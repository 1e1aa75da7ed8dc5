#include "analysis/compare/gaps.hpp"

#include <algorithm>
#include <set>

#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::array owners{"baseline", "candidate"};
// A change over a range of sizes shows at one of them if they lie no further apart. It is also the
// step by which the budget of `check` moves the end of its sweeps.
constexpr Bytes widest_step = 4;

std::string list_sizes(const std::vector<Bytes>& sizes) {
  std::vector<std::string> names(sizes.size());
  std::ranges::transform(sizes, names.begin(), format_memory);
  return names.size() > 3
             ? fmt::format("{} sizes from {} to {}", names.size(), names.front(), names.back())
             : list_some(names);
}

class Gaps {
 public:
  Gaps(const std::array<const Results*, 2>& sides,
       const std::function<std::string(const Record&)>& name_sweep)
      : sides_(sides), name_sweep_(name_sweep) {}

  std::vector<Coverage> run(const Matching& matching) {
    for (const Profile& profile : matching.profiles) add_profile(profile);
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Record* record : matching.unmatched.at(side)) add_unmatched(side, *record);
      add_losses(side);
    }
    for (const auto& [subject, rows] : rows_) {
      coverage_.push_back(
          {subject, CoverageStatus::tested, count_of(rows, "row") + " on both sides."});
    }
    for (const auto& [key, pairs] : gaps_) {
      const auto& [subject, status, reason] = key;
      coverage_.push_back(
          {subject, status,
           reason + (pairs.empty() ? "." : fmt::format(": {}.", list_some(pairs, 4)))});
    }
    return std::move(coverage_);
  }

 private:
  // The pairs of a matrix that have the same gap share an entry.
  void add(const Record& record, CoverageStatus status, const std::string& reason) {
    std::vector<std::string>& pairs = gaps_[{name_sweep_(record), status, reason}];
    if (!record.src.empty()) pairs.push_back(fmt::format("{} to {}", record.src, record.dst));
  }

  [[nodiscard]] const Provenance& launch_of(std::size_t side, int run) const {
    return run_of(*sides_.at(side), run);
  }

  void add_profile(const Profile& profile) {
    const Record& example = *profile.examples[1];
    if (!profile.rows.empty()) {
      rows_[name_sweep_(example)] += profile.rows.size();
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
      add(example, CoverageStatus::untested, "The candidate lacks " + list_sizes(lacking[0]));
    if (!lacking[1].empty())
      add(example, CoverageStatus::partial,
          "The candidate has only sizes near " + list_sizes(lacking[1]));
    if (!profile.lone_sizes[1].empty())
      add(example, CoverageStatus::absent,
          "The baseline lacks " + list_sizes(profile.lone_sizes[1]));
    if (!profile.old_failures.empty())
      add(example, CoverageStatus::untested,
          "The baseline failed at " + format_memory(profile.old_failures[0]->bytes));
    for (std::size_t side = 0; side < 2; ++side) add_uneven_launches(profile, side);
  }

  // Only nccl-tests and we say when a run has finished. Another tool's run that hung just stops.
  void add_uneven_launches(const Profile& profile, std::size_t side) {
    const Record& example = *profile.examples.at(side);
    const bool has_footer = example.tool.empty() || example.tool.view().ends_with("ccl-tests");
    for (const int run : has_footer ? std::vector<int>() : profile.short_runs.at(side)) {
      add(example, CoverageStatus::untested,
          fmt::format("{} stops short of the {}'s other launches, as if it hung",
                      launch_of(side, run).imported_from, owners.at(side)));
    }
    std::size_t most = 0;
    for (const MatchedRow& row : profile.rows) most = std::max(most, row.sides.at(side).size());
    std::vector<Bytes> thin;
    for (const MatchedRow& row : profile.rows) {
      if (row.sides.at(side).size() < most) thin.push_back(row.bytes);
    }
    if (!thin.empty())
      add(example, CoverageStatus::partial,
          fmt::format("Some launches of the {} lack {}", owners.at(side), list_sizes(thin)));
  }

  [[nodiscard]] bool was_outside_the_job(Label endpoint) const {
    const std::vector<Provenance>& runs = sides_[1]->provenance;
    return !runs.empty() && std::ranges::all_of(runs, [&](const Provenance& run) {
      return !run.ranks.empty() && std::ranges::count(run.hosts, host_of(endpoint.view())) == 0;
    });
  }

  void add_unmatched(std::size_t side, const Record& record) {
    const bool is_pair = !record.src.empty();
    if (record.status == Status::failed || record.status == Status::timeout) {
      add(record, CoverageStatus::untested,
          fmt::format("It failed in the {}, and the other lacks it", owners.at(side)));
    } else if (side == 1 || record.status == Status::skipped) {
      add(record, CoverageStatus::absent, "The baseline lacks it");
    } else if (is_pair && compared_.contains({record.op, record.src.view()}) &&
               compared_.contains({record.op, record.dst.view()})) {
      add(record, CoverageStatus::partial, "The candidate has other pairs of these hosts");
    } else if (is_pair && (was_outside_the_job(record.src) || was_outside_the_job(record.dst))) {
      add(record, CoverageStatus::absent, "The candidate ran on other hosts");
    } else {
      add(record, CoverageStatus::untested,
          is_pair ? "The candidate lacks pairs"
                  : fmt::format("The candidate lacks it on {} ranks", record.ranks));
    }
  }

  void add_losses(std::size_t side) {
    std::ranges::copy(sides_.at(side)->unread, std::back_inserter(coverage_));
    // A log that is known to have ended early has a failed record, which speaks for it.
    const auto unfinished =
        std::ranges::count_if(sides_.at(side)->provenance, [](const Provenance& run) {
          return run.state != RunState::complete && run.imported_from.empty();
        });
    if (unfinished == 0) return;
    coverage_.push_back({fmt::format("the {}", owners.at(side)), CoverageStatus::untested,
                         fmt::format("{} of its launches did not finish.", unfinished)});
  }

  std::array<const Results*, 2> sides_;
  const std::function<std::string(const Record&)>& name_sweep_;
  std::vector<Coverage> coverage_;
  std::map<std::string, std::size_t> rows_;
  std::map<std::tuple<std::string, CoverageStatus, std::string>, std::vector<std::string>> gaps_;
  std::set<std::pair<Operation, std::string_view>> compared_;  // endpoints
};

}  // namespace

std::vector<Coverage> coverage_of(const std::array<const Results*, 2>& sides,
                                  const Matching& matching,
                                  const std::function<std::string(const Record&)>& name_sweep) {
  return Gaps(sides, name_sweep).run(matching);
}

}  // namespace commgauge
