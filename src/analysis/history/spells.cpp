#include "analysis/history/spells.hpp"

#include <algorithm>

#include "analysis/history/odd_runs.hpp"

namespace commgauge {
namespace {

// A fault has not stopped before a week of good runs. One that comes at random stays away for five
// times its mean gap once in 150 gaps. Each of many gaps may cut a bout, so that takes more.
constexpr double least_good_runs = 7;
constexpr double gaps_to_stop = 5;
constexpr double gaps_to_cut = 8;
// Three spells recur if they come about weekly or more often, and five at any distance.
constexpr std::size_t least_close_spells = 3;
constexpr double widest_close_gap = 10;
constexpr std::size_t least_distant_spells = 5;

double good_runs_between(std::span<const Spell> spells) {
  std::size_t runs = 0;
  for (std::size_t i = 1; i < spells.size(); ++i) runs += spells[i].first - spells[i - 1].last;
  return real(runs);
}

double mean_gap_of(std::span<const Spell> spells) {
  return spells.size() < 2 ? 0 : good_runs_between(spells) / real(spells.size() - 1);
}

}  // namespace

std::vector<Spell> spells_in(const std::vector<bool>& is_bad) {
  std::vector<Spell> spells;
  for (std::size_t i = 0; i < is_bad.size(); ++i) {
    if (!is_bad[i]) continue;
    if (spells.empty() || spells.back().last < i) spells.push_back({i, i});
    ++spells.back().last;
  }
  return spells;
}

std::vector<std::span<const Spell>> bouts_of(std::span<const Spell> spells) {
  if (spells.empty()) return {};
  std::vector bouts{spells};
  for (std::size_t i = 0; i < bouts.size();) {
    const std::span bout = bouts[i];
    std::size_t cut = 0;
    double longest = 0;
    for (std::size_t next = 1; next < bout.size(); ++next) {
      const double gap = real(bout[next].first - bout[next - 1].last);
      if (gap > longest) std::tie(cut, longest) = std::pair(next, gap);
    }
    const double usual =
        bout.size() < 3 ? 0 : (good_runs_between(bout) - longest) / real(bout.size() - 2);
    if (longest <= std::max(least_good_runs, gaps_to_cut * usual)) {
      ++i;
      continue;
    }
    bouts[i] = bout.subspan(cut);
    bouts.insert(bouts.begin() + static_cast<std::ptrdiff_t>(i), bout.first(cut));
  }
  return bouts;
}

bool is_recurring(std::span<const Spell> bout) {
  return bout.size() >= least_distant_spells ||
         (bout.size() >= least_close_spells && mean_gap_of(bout) <= widest_close_gap);
}

bool has_stopped(std::span<const Spell> bout, std::size_t runs) {
  return real(runs - bout.back().last) >=
         std::max(least_good_runs, gaps_to_stop * mean_gap_of(bout));
}

}  // namespace commgauge
