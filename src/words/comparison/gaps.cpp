// What a comparison covers, and why the rest was not compared.
#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"

namespace commgauge {
namespace {

std::string list_gap_sizes(const sweep_gap::Sizes& sizes) {
  std::vector<std::string> names(sizes.kept.size());
  std::ranges::transform(sizes.kept, names.begin(), format_memory);
  return names.size() < sizes.count
             ? fmt::format("{} sizes from {} to {}", sizes.count, names.front(), names.back())
             : list_some(names);
}

// Without a full stop, since the pairs may follow.
struct SweepGapWords {
  std::string operator()(const sweep_gap::LacksSizes& gap) const {
    return fmt::format("The {} has no result at {}", name_of(gap.side), list_gap_sizes(gap.sizes));
  }
  std::string operator()(const sweep_gap::CandidateHasNearSizes& gap) const {
    return fmt::format("The candidate has no result at {}, only at nearby sizes",
                       list_gap_sizes(gap.sizes));
  }
  std::string operator()(const sweep_gap::SomeLaunchesLackSizes& gap) const {
    return fmt::format("Some launches of the {} have no result at {}", name_of(gap.side),
                       list_gap_sizes(gap.sizes));
  }
  std::string operator()(const sweep_gap::LaunchStopsShort& gap) const {
    return fmt::format("{} ends earlier than the {}'s other launches, so it may have hung",
                       gap.imported_from, name_of(gap.side));
  }
  std::string operator()(const sweep_gap::BaselineFailed& gap) const {
    return "The baseline failed at " + format_memory(gap.bytes);
  }
  std::string operator()(const sweep_gap::FailedAlone& gap) const {
    return fmt::format("This test failed in the {}, and the other side did not run it",
                       name_of(gap.side));
  }
  std::string operator()(const sweep_gap::CandidateLacksSweep& gap) const {
    return fmt::format("The candidate did not run this test on {} ranks", gap.ranks);
  }
  std::string operator()(sweep_gap::Unmatched gap) const {
    using sweep_gap::Unmatched;
    switch (gap) {
      case Unmatched::baseline_lacks_it:
        return "The baseline did not run this test";
      case Unmatched::candidate_lacks_pairs:
        return "The candidate did not measure some pairs";
      case Unmatched::candidate_has_other_pairs:
        return "The candidate measured the same hosts, but not all of the same pairs";
      case Unmatched::candidate_has_other_hosts:
        return "The candidate did not run on the hosts of some pairs";
    }
    return {};
  }
};

struct ComparisonCoverageWords {
  CoverageStatus status;

  Coverage operator()(const ComparisonCoverage::UnreadInput& input) const { return input.entry; }
  Coverage operator()(const ComparisonCoverage::UnfinishedLaunches& unfinished) const {
    return {fmt::format("the {}", name_of(unfinished.side)), status,
            fmt::format("{} of its launches did not finish.", unfinished.launches)};
  }
  Coverage operator()(const ComparisonCoverage::SharedRows& shared) const {
    return {describe(shared.sweep), status,
            fmt::format("Compared {}.", count_of(shared.rows, "result"))};
  }
  Coverage operator()(const ComparisonCoverage::SweepGap& gap) const {
    std::vector<std::string> pairs;
    for (const auto& [src, dst] : gap.pairs) pairs.push_back(fmt::format("{} to {}", src, dst));
    return {describe(gap.sweep), status,
            std::visit(SweepGapWords(), gap.why) +
                (pairs.empty() ? "." : fmt::format(" ({}).", list_some(pairs, 4)))};
  }
  Coverage operator()(const ComparisonCoverage::LaunchSetAside& aside) const {
    return {fmt::format("launch {} of the baseline{}", aside.launch + 1,
                        aside.path.empty() ? "" : ", " + aside.path),
            status,
            "This launch was far slower than the others in some tests, and was left out of those "
            "tests."};
  }
};

using PlaceInListing = std::tuple<int, std::string, CoverageStatus, std::string>;

// Sweeps are listed alphabetically, for the reader: first those that were compared, then the gaps.
PlaceInListing place_in_listing(const ComparisonCoverage& entry) {
  const auto* const shared = std::get_if<ComparisonCoverage::SharedRows>(&entry.fact);
  const auto* const gap = std::get_if<ComparisonCoverage::SweepGap>(&entry.fact);
  if (shared != nullptr) return {1, describe(shared->sweep), entry.status, ""};
  if (gap != nullptr)
    return {2, describe(gap->sweep), entry.status, std::visit(SweepGapWords(), gap->why)};
  return {std::holds_alternative<ComparisonCoverage::LaunchSetAside>(entry.fact) ? 3 : 0, "",
          CoverageStatus(), ""};
}

}  // namespace

std::vector<Coverage> describe_coverage(const ComparisonFacts& facts) {
  std::multimap<PlaceInListing, const ComparisonCoverage*> listing;
  for (const ComparisonCoverage& entry : facts.coverage)
    listing.emplace(place_in_listing(entry), &entry);
  std::vector<Coverage> coverage;
  for (const auto& [place, entry] : listing)
    coverage.push_back(std::visit(ComparisonCoverageWords{entry->status}, entry->fact));
  return coverage;
}

}  // namespace commgauge
