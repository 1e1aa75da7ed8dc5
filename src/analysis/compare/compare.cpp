#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/compare/differences.hpp"
#include "analysis/compare/gaps.hpp"
#include "analysis/compare/link_changes.hpp"
#include "analysis/compare/sweep_names.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"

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
  Comparer(const Results& baseline, const Results& candidate, const CompareOptions& options)
      : baseline_(baseline),
        candidate_(candidate),
        threshold_(options.threshold),
        matching_(match(baseline, candidate)),
        bad_launches_(set_aside_bad_launches(matching_)),
        judge_(matching_.profiles, threshold_),
        namer_(candidate.records) {}

  Comparison run() {
    std::map<std::string, std::vector<const Profile*>> matrices;
    for (const Profile& profile : matching_.profiles) {
      if (profile.is_link) matrices[namer_.name(*profile.examples[1])].push_back(&profile);
      if (!profile.is_link)
        examine(profile, judge_.changes(profile), result_.changes, result_.undecided);
    }
    for (const auto& [name, matrix] : matrices) examine_matrix(matrix);
    for (std::vector<Change>* list : {&result_.changes, &result_.undecided}) {
      std::ranges::stable_sort(*list, std::greater(), &Change::time_ratio);
    }
    find_failures();
    note_differences(baseline_, candidate_, matching_, result_);
    note_gaps();
    result_.coverage = coverage_of({&baseline_, &candidate_}, matching_,
                                   [&](const Record& record) { return namer_.name(record); });
    for (const int launch : bad_launches_) {
      const std::string& path = run_of(baseline_, launch).source.path;
      result_.coverage.push_back(
          {fmt::format("launch {} of the baseline{}", launch + 1, path.empty() ? "" : ", " + path),
           CoverageStatus::absent, "It was left out where it was far slower than all the others."});
    }
    conclude();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Change change_about(const Record& record) const {
    Change change{record, namer_.name(record), {}, record.bytes, record.bytes};
    if (record.src.empty()) return change;
    change.hosts = {std::string(host_of(record.src.view())),
                    std::string(host_of(record.dst.view()))};
    return change;
  }

  [[nodiscard]] Change change_of(const Profile& profile, const Shift& shift) const {
    Change change = change_about(*profile.examples[1]);
    change.min_bytes = profile.rows[shift.first].bytes;
    change.max_bytes = profile.rows[shift.last - 1].bytes;
    change.time_ratio = std::exp(shift.size);
    if (shift.freedom == 0) return change;
    const double margin = t_exceeded_with(0.025, shift.freedom) * shift.error;
    change.interval = {std::exp(shift.size - margin), std::exp(shift.size + margin)};
    return change;
  }

  void examine(const Profile& profile, const std::vector<Shift>& shifts,
               std::vector<Change>& changes, std::vector<Change>& undecided) {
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
    std::vector<Change> changes;
    std::vector<Change> undecided;
    for (const Profile* profile : matrix) {
      examine(*profile,
              large.contains(profile) ? std::vector{shift_of(*profile, 0, 1)}
                                      : judge_.changes(*profile),
              changes, undecided);
    }
    std::ranges::move(merge_link_changes(std::move(changes), matrix),
                      std::back_inserter(result_.changes));
    std::ranges::move(merge_link_changes(std::move(undecided), matrix),
                      std::back_inserter(result_.undecided));
  }

  void find_failures() {
    std::map<std::pair<std::string, Status>, std::size_t> places;
    const auto add = [&](const Record& record) {
      Change failure = change_about(record);
      if (!record.src.empty()) failure.subject += fmt::format(" {} to {}", record.src, record.dst);
      const auto [place, is_new] =
          places.try_emplace({failure.subject, record.status}, places.size());
      if (is_new) result_.failures.push_back(std::move(failure));
      Change& kept = result_.failures[place->second];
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

  void note_gaps() {
    for (std::size_t side = 0; side < 2; ++side) {
      const char* const owner = side == 0 ? "baseline" : "candidate";
      std::set<std::string> names;
      for (const Record* record : matching_.unmatched.at(side)) {
        names.insert(fmt::format("{} on {} ranks", name_of(record->op), record->ranks));
      }
      if (!names.empty()) {
        result_.warnings.push_back(
            fmt::format("Only the {} has {}: {}.", owner,
                        count_of(matching_.unmatched.at(side).size(), "sweep"),
                        list_some({names.begin(), names.end()}, 4)));
      }
      std::size_t rows = 0;
      for (const Profile& profile : matching_.profiles) rows += profile.lone_sizes.at(side).size();
      if (rows > 0) {
        result_.warnings.push_back(
            fmt::format("Only the {} has {} of the shared sweeps.", owner, count_of(rows, "size")));
      }
    }
  }

  // Twice the threshold: no number of launches settles a change that lies just at it.
  [[nodiscard]] double resolution() const { return std::log1p(2 * threshold_); }

  void conclude() {
    result_.threshold = threshold_;
    result_.rows = launches_[0].size();
    const bool is_slower = !result_.failures.empty() ||
                           (!result_.changes.empty() && result_.changes[0].time_ratio > 1);
    if (result_.rows == 0) {
      result_.verdict = is_slower ? Trend::slower : Trend::inconclusive;
      result_.basis =
          "The two have nothing in common: no operation ran at one size on the same number of "
          "ranks.";
      return;
    }
    for (std::size_t side = 0; side < 2; ++side) {
      result_.launches.at(side) = static_cast<int>(order_statistic(launches_.at(side), 0.5));
    }
    if (std::isfinite(worst_bound_)) result_.resolution = std::expm1(worst_bound_);
    const bool may_be_slower =
        !earns_a_pass(result_.coverage) ||
        (!result_.undecided.empty() && std::log(result_.undecided[0].time_ratio) > resolution());
    result_.verdict = is_slower                  ? Trend::slower
                      : may_be_slower            ? Trend::inconclusive
                      : !result_.changes.empty() ? Trend::faster
                      : open_noise_.empty()      ? Trend::same
                                                 : Trend::inconclusive;
    result_.basis = fmt::format("{}, from {} and {} launches, at a threshold of {:g}%.",
                                count_of(result_.rows, "row"), result_.launches[0],
                                result_.launches[1], 100 * threshold_);
    if (!earns_a_pass(result_.coverage)) result_.basis += " Not everything could be compared.";
    if (result_.verdict == Trend::same) {
      result_.basis += fmt::format(" No range of sizes changed by more than {:.0f}%.",
                                   std::ceil(100 * std::expm1(worst_bound_)));
    }
    if (result_.verdict != Trend::inconclusive || open_noise_.empty()) return;
    const int least = std::min(result_.launches[0], result_.launches[1]);
    result_.launches_needed =
        std::max(judge_.launches_for(resolution(), std::ranges::max(open_noise_)), least + 2);
    result_.basis +=
        fmt::format(" {} About {} launches a side would decide; --launches collects them.",
                    result_.launches[0] + result_.launches[1] > 3
                        ? "The launches differ too much among themselves."
                        : "One launch cannot show how much launches differ.",
                    result_.launches_needed.value_or(0));
  }

  const Results& baseline_;
  const Results& candidate_;
  double threshold_;
  Matching matching_;
  std::set<int> bad_launches_;  // of the baseline
  Judge judge_;
  SweepNamer namer_;
  Comparison result_;
  std::array<std::vector<double>, 2> launches_;  // of each row
  std::vector<double> open_noise_;               // where a change could still hide
  double worst_bound_ = 0;
};

std::string amount_of(const Change& change) {
  const bool is_slower = change.time_ratio > 1;
  const auto factor = [&](double ratio) { return is_slower ? ratio : 1 / ratio; };
  const bool is_multiple = factor(change.time_ratio) >= 1.5;
  const auto figure = [&](double ratio) {
    return is_multiple ? fmt::format("{:.1f}", factor(ratio))
                       : fmt::to_string(std::lround(100 * (factor(ratio) - 1)));
  };
  std::string text = fmt::format("{}{} {}", figure(change.time_ratio), is_multiple ? " times" : "%",
                                 is_slower ? "slower" : "faster");
  if (change.interval) {
    const auto [low, high] = *change.interval;
    text += fmt::format(" ({} to {}{})", figure(is_slower ? low : high),
                        figure(is_slower ? high : low), is_multiple ? "" : "%");
  }
  // The figures above are of time. Of large messages, people think in rates.
  if (change.min_bytes >= 64 * kibibyte)
    text += fmt::format(", at {:.0f}% of the rate", 100 / change.time_ratio);
  return text;
}

}  // namespace

Comparison compare(const Results& baseline, const Results& candidate,
                   const CompareOptions& options) {
  return Comparer(baseline, candidate, options).run();
}

std::string describe(const Change& change) {
  std::string text = change.subject;
  if (!has(change.example.op, trait::sizeless)) text += ", " + format_memory(change.min_bytes);
  if (change.max_bytes > change.min_bytes) text += " to " + format_memory(change.max_bytes);
  if (change.time_ratio != 1) return text + ": " + amount_of(change);
  const Record& record = change.example;
  return fmt::format("{}: {}{}", text, name_of(record.status),
                     record.reason.empty() ? "" : fmt::format(" ({})", record.reason));
}

}  // namespace commgauge
