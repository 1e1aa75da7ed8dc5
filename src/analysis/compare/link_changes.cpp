#include "analysis/compare/link_changes.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/compare/fitted_links.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

std::array<std::string_view, 2> hosts_of(const Record& record) {
  return {record.src.host().view(), record.dst.host().view()};
}

// In each launch, the median of these links, each against its own baseline.
Profile typical_of(const std::vector<const Profile*>& links) {
  Profile typical{.rows = {{}}};
  std::array<std::map<int, std::vector<double>>, 2> launches;
  for (const Profile* link : links) {
    const auto& sides = link->rows[0].sides;
    double usual = 0;
    for (const Sample& sample : sides[0])
      usual += sample.log_time / static_cast<double>(sides[0].size());
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Sample& sample : sides.at(side))
        launches.at(side)[sample.run].push_back(sample.log_time - usual);
    }
  }
  for (std::size_t side = 0; side < 2; ++side) {
    for (auto& [run, times] : launches.at(side))
      typical.rows[0].sides.at(side).push_back({run, median(std::move(times))});
  }
  return typical;
}

// The change that these links share, if launches do not differ as much by themselves.
std::optional<double> shared_shift(const FittedLinks& fit, const LinkIndices& some,
                                   const Judge& judge, double tests) {
  std::vector<const Profile*> links;
  for (const std::size_t i : some) links.push_back(&fit.profile(i));
  std::erase_if(
      links, [&](const Profile* link) { return judge.could_be_placement(*link, link->rows[0]); });
  if (links.empty() || 2 * links.size() < some.size()) return std::nullopt;
  const Shift shared = shift_of(typical_of(links), 0, 1);
  return judge.is_shared_change(shared, tests) ? std::optional(shared.size) : std::nullopt;
}

}  // namespace

std::vector<const Profile*> large_link_changes(const std::vector<const Profile*>& matrix,
                                               const Judge& judge) {
  std::vector<const Profile*> large;
  std::vector<double> sizes;
  std::map<std::pair<std::string_view, int>, int> large_at;
  for (const Profile* profile : matrix) {
    if (profile->rows.size() != 1) continue;
    sizes.push_back(shift_of(*profile, 0, 1).size);
    const int direction = judge.large_direction(*profile, profile->rows[0]);
    if (direction == 0) continue;
    large.push_back(profile);
    for (const auto host : hosts_of(*profile->examples[1])) ++large_at[{host, direction}];
  }
  const double scatter = sizes.size() < 5 ? HUGE_VAL : robust_deviation(sizes);
  std::erase_if(large, [&](const Profile* profile) {
    const double size = shift_of(*profile, 0, 1).size;
    const auto [src, dst] = hosts_of(*profile->examples[1]);
    const int direction = size > 0 ? 1 : -1;
    const int shared = std::max(large_at[{src, direction}], large_at[{dst, direction}]);
    // Among timings that never settled, three of one host often move the same way by chance.
    const bool is_noisy = std::ranges::any_of(
        profile->examples, [](const Record* record) { return record->method->noisy == true; });
    return std::abs(size) < 6 * scatter && (src == dst || shared < 3 || is_noisy);
  });
  return large;
}

std::vector<const Profile*> shared_link_changes(const std::vector<const Profile*>& matrix,
                                                const Judge& judge) {
  const FittedLinks fit(matrix, std::nullopt, judge.least());
  const double tests = 4 * static_cast<double>(fit.matrix().endpoints.size());
  std::vector<const Profile*> changed;
  std::vector<bool> is_explained(fit.count());
  for (const int sign : {1, -1}) {
    for (const ChangedEnd& end : fit.ends(sign)) {
      const double size = sign * shared_shift(fit, end.own, judge, tests).value_or(0);
      if (size <= 0) continue;
      for (const std::size_t i : end.links) {
        is_explained[i] = true;
        if (sign * fit.shift(i) > std::min(size / 2, judge.least()))
          changed.push_back(&fit.profile(i));
      }
    }
  }
  // Of the rest, all may have changed, or those of the endpoints behind one uplink.
  std::vector<LinkIndices> groups(2 * fit.matrix().endpoints.size() + 1);
  for (std::size_t i = 0; i < fit.count(); ++i) {
    if (is_explained[i]) continue;
    const Link& link = fit.matrix().links[i];
    groups[2 * std::size_t{link.src}].push_back(i);
    groups[2 * std::size_t{link.dst} + (fit.is_directed() ? 1 : 0)].push_back(i);
    groups.back().push_back(i);
  }
  for (const LinkIndices& group : groups) {
    if (group.size() < 3) continue;
    const auto size = shared_shift(fit, group, judge, &group == &groups.back() ? 2 : tests);
    for (const std::size_t i : size ? group : LinkIndices()) {
      if (fit.shift(i) / *size > 0.5) changed.push_back(&fit.profile(i));
    }
  }
  return changed;
}

}  // namespace commgauge
