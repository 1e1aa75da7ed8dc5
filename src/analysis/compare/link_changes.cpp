#include "analysis/compare/link_changes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

using NamedLinks = std::set<std::pair<std::string_view, std::string_view>>;

std::array<std::string_view, 2> hosts_of(const Record& record) {
  return {record.src.host().view(), record.dst.host().view()};
}

SweepChange merged(const std::vector<SweepChange>& changes, change_scope::Any scope) {
  SweepChange whole = changes[0];
  whole.scope = std::move(scope);
  whole.hosts.clear();
  const auto mean = [&](auto value) {
    double sum = 0;
    for (const SweepChange& change : changes) sum += std::log(value(change));
    return std::exp(sum / static_cast<double>(changes.size()));
  };
  whole.time_ratio = mean([](const SweepChange& change) { return change.time_ratio; });
  for (const SweepChange& change : changes) {
    whole.min_bytes = std::min(whole.min_bytes, change.min_bytes);
    whole.max_bytes = std::max(whole.max_bytes, change.max_bytes);
    if (!change.interval) whole.interval.reset();
  }
  if (!whole.interval) return whole;
  whole.interval = {
      mean([](const SweepChange& one) { return one.interval.value_or(Interval()).low; }),
      mean([](const SweepChange& one) { return one.interval.value_or(Interval()).high; })};
  return whole;
}

// The links on which a host sends, receives, or does either.
using Role = std::pair<std::string_view, Direction>;

std::array<Role, 4> roles_of(const Record& record) {
  const auto [src, dst] = hosts_of(record);
  return {{{src, Direction::both},
           {dst, Direction::both},
           {src, Direction::send},
           {dst, Direction::receive}}};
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

void merge_one_way(std::vector<SweepChange> changes, const std::vector<const Profile*>& matrix,
                   std::vector<SweepChange>& out) {
  NamedLinks changed;
  std::map<Role, NamedLinks> changed_in;
  for (const SweepChange& change : changes) {
    const std::pair link{change.example.src.view(), change.example.dst.view()};
    changed.insert(link);
    for (const Role& role : roles_of(change.example)) changed_in[role].insert(link);
  }
  if (changed.size() > 1 && 4 * changed.size() > 3 * matrix.size()) {
    return out.push_back(merged(changes, change_scope::MostPairs{changed.size(), matrix.size()}));
  }
  std::map<Role, std::size_t> links_in;
  for (const Profile* profile : matrix) {
    for (const Role& role : roles_of(*profile->examples[1])) ++links_in[role];
  }
  std::vector<Role> roles;
  for (const auto& [role, links] : changed_in) {
    const bool is_directed = changes[0].example.op == Operation::bandwidth;
    if (role.second == Direction::both || is_directed) roles.push_back(role);
  }
  std::ranges::stable_sort(roles, std::greater(),
                           [&](const Role& role) { return changed_in[role].size(); });
  for (const Role& role : roles) {
    std::erase_if(changed_in[role], [&](const auto& link) { return !changed.contains(link); });
    const NamedLinks& links = changed_in[role];
    if (links.size() < 2 || 3 * links.size() < 2 * links_in[role]) continue;
    const auto rest =
        std::stable_partition(changes.begin(), changes.end(), [&](const SweepChange& change) {
          return !links.contains({change.example.src.view(), change.example.dst.view()});
        });
    out.push_back(
        merged({rest, changes.end()},
               change_scope::PairsOfHost{std::string(role.first), role.second, links.size()}));
    out.back().hosts = {std::string(role.first)};
    changes.erase(rest, changes.end());
    for (const auto& link : links) changed.erase(link);
  }
  for (SweepChange& change : changes) {
    change.scope = change_scope::OnePair{change.example.src, change.example.dst};
    out.push_back(std::move(change));
  }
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
    return std::abs(size) < 6 * scatter && (src == dst || shared < 3);
  });
  return large;
}

std::vector<const Profile*> shared_link_changes(const std::vector<const Profile*>& matrix,
                                                const Judge& judge) {
  std::map<Role, std::vector<const Profile*>> groups;
  for (const Profile* profile : matrix) {
    if (profile->rows.size() != 1 || judge.could_be_placement(*profile, profile->rows[0])) continue;
    const auto [src, dst] = hosts_of(*profile->examples[1]);
    for (const Role& role :
         {Role{"", Direction::both}, {src, Direction::send}, {dst, Direction::receive}})
      groups[role].push_back(profile);
  }
  std::vector<const Profile*> changed;
  for (const auto& [role, links] : groups) {
    if (links.size() < 3) continue;
    const Shift shared = shift_of(typical_of(links), 0, 1);
    if (!judge.is_shared_change(shared,
                                role.first.empty() ? 2 : 2 * static_cast<double>(groups.size())))
      continue;
    std::ranges::copy_if(links, std::back_inserter(changed), [&](const Profile* link) {
      return shift_of(*link, 0, 1).size / shared.size > 0.5;
    });
  }
  return changed;
}

std::vector<SweepChange> merge_link_changes(std::vector<SweepChange> changes,
                                            const std::vector<const Profile*>& matrix) {
  const auto faster =
      std::stable_partition(changes.begin(), changes.end(),
                            [](const SweepChange& change) { return change.time_ratio > 1; });
  std::vector<SweepChange> out;
  merge_one_way({changes.begin(), faster}, matrix, out);
  merge_one_way({faster, changes.end()}, matrix, out);
  return out;
}

}  // namespace commgauge
