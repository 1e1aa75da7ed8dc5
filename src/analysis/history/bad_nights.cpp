#include "analysis/history/bad_nights.hpp"

#include "analysis/history/sums.hpp"

namespace commgauge {
namespace {

// In deviations of the good runs: the two levels must not blur into each other.
constexpr double least_separation = 6;

// That `bad` runs, placed at random among `all`, lie among `some` of them.
double chance_of_lying_among(std::size_t bad, std::size_t some, std::size_t all) {
  double chance = 1;
  for (std::size_t i = 0; i < bad; ++i) chance *= real(some - i) / real(all - i);
  return chance;
}

// A spell counts as one run, since a night may resemble the last.
double chance_of_spells(std::span<const Spell> spells, std::size_t runs) {
  std::size_t places = runs;
  bool is_regular = true;
  for (std::size_t i = 0; i < spells.size(); ++i) {
    places -= spells[i].last - spells[i].first - 1;
    is_regular = is_regular && (i < 2 || spells[i].first - spells[i - 1].first ==
                                             spells[1].first - spells[0].first);
  }
  const double of_start = chance_of_lying_among(spells.size(), places - spells[0].first, places);
  const double rhythms = real(places) * real(places) / real(2 * (spells.size() - 1));
  const double of_rhythm = rhythms * chance_of_lying_among(spells.size(), spells.size(), places);
  return is_regular ? std::min(of_start, of_rhythm) : of_start;
}

}  // namespace

std::optional<BadNights> recurring_bad_nights(std::span<const double> figures, double least,
                                              double chance) {
  std::vector<double> sorted(figures.begin(), figures.end());
  std::ranges::sort(sorted);
  const Sums sums(sorted);
  const Move split = sums.best_step(0, sorted.size());
  if (split.size < least || 3 * split.at < sorted.size() ||
      split.size < least_separation * std::sqrt(sums.squares(0, split.at) / real(split.at - 1)))
    return std::nullopt;
  std::vector<bool> is_bad;
  for (const double figure : figures) is_bad.push_back(figure >= sorted[split.at]);
  std::vector<Spell> spells = spells_in(is_bad);
  if (bouts_of(spells).size() != 1 || !is_recurring(spells) ||
      has_stopped(spells, figures.size()) || chance_of_spells(spells, figures.size()) > chance)
    return std::nullopt;
  return BadNights{std::move(spells), split.size};
}

}  // namespace commgauge
