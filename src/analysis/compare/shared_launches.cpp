#include "analysis/compare/shared_launches.hpp"

#include <set>

#include "results/copies.hpp"

namespace commgauge {
namespace {

// The baseline's launches, and then the candidate's.
std::vector<FingerprintedRun> launches_of_both(const std::array<const Results*, 2>& sides) {
  std::array<std::set<std::string>, 2> files;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const Provenance& launch : sides.at(side)->provenance)
      files.at(side).insert(file_of(launch));
  }
  std::vector<FingerprintedRun> launches;
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t index = 0; Fingerprint & print : fingerprints_of(*sides.at(side))) {
      const std::string& file = file_of(sides.at(side)->provenance[index++]);
      // Equal times from one file that both sides have read are no accident, however few they are.
      print.is_telling |= !file.empty() && files.at(1 - side).contains(file);
      print.origin += std::to_string(side);
      launches.push_back({file, {std::move(print)}});
    }
  }
  return launches;
}

}  // namespace

SeparatedSides separate_sides(const std::array<const Results*, 2>& sides) {
  const std::vector<std::optional<std::size_t>> originals = find_originals(launches_of_both(sides));
  const auto original_of = [&](std::size_t side, std::size_t launch) {
    const std::size_t index = launch + (side == 0 ? 0 : sides[0]->provenance.size());
    return originals[index].value_or(index);
  };
  std::array<std::set<std::size_t>, 2> held;
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t launch = 0; launch < sides.at(side)->provenance.size(); ++launch)
      held.at(side).insert(original_of(side, launch));
  }
  SeparatedSides separated;
  for (const std::size_t original : held[0]) separated.shared += held[1].count(original);
  for (std::size_t side = 0; side < 2 && separated.shared > 0; ++side) {
    const Results& whole = *sides.at(side);
    RunPart own;
    for (std::size_t launch = 0; launch < whole.provenance.size(); ++launch) {
      if (!held.at(1 - side).contains(original_of(side, launch)))
        own.launches.push_back(static_cast<int>(launch));
    }
    if (own.launches.empty()) continue;
    Results& kept = separated.own.at(side).emplace(std::move(split_into(whole, {&own, 1})[0]));
    kept.unread = whole.unread;
  }
  return separated;
}

}  // namespace commgauge
