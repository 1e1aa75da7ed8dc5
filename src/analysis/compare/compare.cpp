#include "analysis/compare/compare.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/compare/link_changes.hpp"
#include "analysis/compare/link_places.hpp"
#include "analysis/compare/shared_launches.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// What launches differ by on a quiet cluster, for when there is only one to judge from.
constexpr double usual_noise = 0.03;

std::set<int> set_aside_bad_launches(Matching& matching) {
  std::set<int> launches;
  for (Profile& profile : matching.profiles) {
    if (const auto launch = set_aside_bad_launch(profile)) launches.insert(*launch);
  }
  return launches;
}

class Comparer {
 public:
  Comparer(const Results& baseline, const Results& candidate, double threshold)
      : baseline_(baseline),
        candidate_(candidate),
        threshold_(threshold),
        matching_(match(baseline, candidate)),
        bad_launches_(set_aside_bad_launches(matching_)),
        judge_(matching_.profiles, threshold_),
        keys_(candidate.records) {}

  ComparisonFacts run() {
    std::map<std::pair<SweepKey, bool>, std::vector<const Profile*>> matrices;
    for (const Profile& profile : matching_.profiles) {
      const Record& example = *profile.examples[1];
      if (profile.is_link)
        matrices[{keys_.of(example), example.src.host() == example.dst.host()}].push_back(&profile);
      if (!profile.is_link)
        examine(profile, judge_.changes(profile), result_.changes, result_.undecided);
    }
    for (const auto& [sweep, matrix] : matrices) examine_matrix(matrix);
    for (std::vector<SweepChange>* list : {&result_.changes, &result_.undecided}) {
      std::ranges::stable_sort(*list, std::greater(), &SweepChange::time_ratio);
    }
    find_failures();
    result_.differences = differences_between(set_up_of(baseline_), set_up_of(candidate_));
    result_.warnings = comparability_of(matching_, result_.differences);
    result_.coverage = coverage_of({&baseline_, &candidate_}, matching_, keys_);
    for (const int launch : bad_launches_) {
      result_.coverage.push_back(
          {CoverageStatus::absent,
           ComparisonCoverage::LaunchSetAside{launch, run_of(baseline_, launch).source.path}});
    }
    result_.figures = main_figures_of(matching_, keys_);
    conclude();
    return std::move(result_);
  }

 private:
  [[nodiscard]] SweepChange change_about(const Record& record) const {
    SweepChange change{record, keys_.of(record), {}, {}, record.bytes, record.bytes};
    if (record.src.empty()) return change;
    change.hosts = {std::string(record.src.host().view()), std::string(record.dst.host().view())};
    return change;
  }

  [[nodiscard]] SweepChange change_of(const Profile& profile, const Shift& shift) const {
    SweepChange change = change_about(*profile.examples[1]);
    change.min_bytes = profile.rows[shift.first].bytes;
    change.max_bytes = profile.rows[shift.last - 1].bytes;
    change.time_ratio = std::exp(shift.size);
    if (shift.freedom == 0) return change;
    const double margin = t_exceeded_with(0.025, shift.freedom) * shift.error;
    change.interval = {std::exp(shift.size - margin), std::exp(shift.size + margin)};
    return change;
  }

  void examine(const Profile& profile, const std::vector<Shift>& shifts,
               std::vector<SweepChange>& changes, std::vector<SweepChange>& undecided) {
    std::vector<bool> settled(profile.rows.size());
    for (const Shift& shift : shifts) {
      changes.push_back(change_of(profile, shift));
      for (std::size_t i = shift.first; i < shift.last; ++i) settled[i] = true;
    }
    for (const MatchedRow& row : profile.rows) {
      for (std::size_t side = 0; side < 2; ++side) {
        launches_.at(side).push_back(static_cast<double>(row.sides.at(side).size()));
      }
    }
    std::vector<bool> is_open(profile.rows.size());
    for (const auto& [window, bound] : judge_.bounds(profile)) {
      const auto first = settled.begin() + static_cast<std::ptrdiff_t>(window.first);
      if (std::count(first, first + static_cast<std::ptrdiff_t>(window.last - window.first), true) >
          0)
        continue;
      worst_bound_ = std::max(worst_bound_, bound);
      if (bound <= resolution()) continue;
      open_noise_.push_back(window.freedom > 0 ? window.noise : usual_noise);
      for (std::size_t i = window.first; i < window.last; ++i) is_open[i] = true;
    }
    const auto direction = [&](std::size_t i) {
      const double size = is_open[i] ? shift_of(profile, i, i + 1).size : 0;
      return std::abs(size) < std::log1p(threshold_) ? 0 : size > 0 ? 1 : -1;
    };
    for (std::size_t first = 0, last = 0; first < is_open.size(); first = last) {
      while (last < is_open.size() && direction(last) == direction(first)) ++last;
      if (direction(first) != 0)
        undecided.push_back(change_of(profile, shift_of(profile, first, last)));
    }
  }

  void examine_matrix(const std::vector<const Profile*>& matrix) {
    std::set<const Profile*> large;
    for (const auto& listed :
         {large_link_changes(matrix, judge_), shared_link_changes(matrix, judge_)})
      large.insert(listed.begin(), listed.end());
    std::vector<SweepChange> changes;
    std::vector<SweepChange> undecided;
    for (const Profile* profile : matrix) {
      examine(*profile,
              large.contains(profile) ? std::vector{shift_of(*profile, 0, 1)}
                                      : judge_.changes(*profile),
              changes, undecided);
    }
    std::ranges::move(
        merge_link_changes(std::move(changes), matrix, judge_.least(), Certainty::decided),
        std::back_inserter(result_.changes));
    std::ranges::move(
        merge_link_changes(std::move(undecided), matrix, judge_.least(), Certainty::undecided),
        std::back_inserter(result_.undecided));
  }

  void find_failures() {
    std::map<std::tuple<SweepKey, std::string_view, std::string_view, Status>, std::size_t> places;
    const auto add = [&](const Record& record) {
      SweepChange failure = change_about(record);
      if (!record.src.empty()) failure.scope = change_scope::OnePair{record.src, record.dst};
      const auto [place, is_new] = places.try_emplace(
          {failure.sweep, record.src.view(), record.dst.view(), record.status}, places.size());
      if (is_new) result_.failures.push_back(std::move(failure));
      SweepChange& kept = result_.failures[place->second];
      kept.min_bytes = std::min(kept.min_bytes, record.bytes);
      kept.max_bytes = std::max(kept.max_bytes, record.bytes);
    };
    for (const Record& record : candidate_.records) {
      if (record.status == Status::corrupt) add(record);
    }
    for (const Profile& profile : matching_.profiles) {
      for (const Record* record : profile.new_failures) add(*record);
    }
  }

  // Twice the threshold: no number of launches settles a change that lies just at it.
  [[nodiscard]] double resolution() const { return std::log1p(2 * threshold_); }

  void conclude() {
    result_.threshold = threshold_;
    result_.rows = launches_[0].size();
    result_.is_covered = earns_a_pass(result_.coverage);
    const bool is_slower = !result_.failures.empty() ||
                           (!result_.changes.empty() && result_.changes[0].time_ratio > 1);
    if (result_.rows == 0) {
      result_.verdict = is_slower ? Trend::slower : Trend::inconclusive;
      return;
    }
    for (std::size_t side = 0; side < 2; ++side) {
      result_.launches.at(side) = static_cast<int>(order_statistic(launches_.at(side), 0.5));
    }
    if (std::isfinite(worst_bound_)) result_.resolution = std::expm1(worst_bound_);
    const bool may_be_slower =
        !result_.is_covered ||
        (!result_.undecided.empty() && std::log(result_.undecided[0].time_ratio) > resolution());
    result_.verdict = is_slower                  ? Trend::slower
                      : may_be_slower            ? Trend::inconclusive
                      : !result_.changes.empty() ? Trend::faster
                      : open_noise_.empty()      ? Trend::same
                                                 : Trend::inconclusive;
    if (result_.verdict != Trend::inconclusive || open_noise_.empty()) return;
    const int least = std::min(result_.launches[0], result_.launches[1]);
    result_.launches_needed = MoreLaunches{
        result_.launches[0] + result_.launches[1] > 3 ? MoreLaunches::Cause::noisy_launches
                                                      : MoreLaunches::Cause::unknown_noise,
        std::max(judge_.launches_for(resolution(), std::ranges::max(open_noise_)), least + 2)};
  }

  const Results& baseline_;
  const Results& candidate_;
  double threshold_;
  Matching matching_;
  std::set<int> bad_launches_;  // of the baseline
  Judge judge_;
  SweepKeys keys_;
  ComparisonFacts result_;
  std::array<std::vector<double>, 2> launches_;  // of each row
  std::vector<double> open_noise_;               // where a change could still hide
  double worst_bound_ = 0;
};

}  // namespace

ComparisonFacts comparison_facts(const Results& baseline, const Results& candidate,
                                 double threshold) {
  const SeparatedSides sides = separate_sides({&baseline, &candidate});
  const auto& [own_baseline, own_candidate] = sides.own;
  ComparisonFacts facts = Comparer(own_baseline ? *own_baseline : baseline,
                                   own_candidate ? *own_candidate : candidate, threshold)
                              .run();
  if (own_baseline || own_candidate) {
    facts.warnings.emplace(
        facts.warnings.begin(),
        comparability::SharedLaunches{sides.shared,
                                      {own_baseline.has_value(), own_candidate.has_value()}});
  } else if (sides.is_one_run() && facts.changes.empty()) {
    // A fingerprint holds only the main times. A change in any other shows that there are two runs.
    facts.warnings.emplace(facts.warnings.begin(), comparability::SameRun{});
    facts.launches_needed.reset();
  }
  return facts;
}

}  // namespace commgauge
