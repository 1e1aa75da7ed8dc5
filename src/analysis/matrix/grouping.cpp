// Inside a group a tie is nearly always fast, and between groups it is fast at some lower rate. So
// each tie counts for or against its two members being together, by the ratio of those chances.
#include "analysis/matrix/grouping.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

namespace commgauge {
namespace {

using Member = std::uint32_t;
using Members = std::vector<Member>;

class Grouping {
 public:
  Grouping(std::size_t members, const std::vector<Tie>& ties)
      : ties_(ties), neighbours_(members), group_of_(members), groups_(members), scores_(members) {
    for (const Tie& tie : ties) {
      neighbours_[tie.a].push_back(2 * tie.b + (tie.is_fast ? 1 : 0));
      neighbours_[tie.b].push_back(2 * tie.a + (tie.is_fast ? 1 : 0));
    }
    std::iota(group_of_.begin(), group_of_.end(), 0);
    for (Member i = 0; i < members; ++i) groups_[i] = {i};
  }

  Members run() {
    weigh_ties();
    for (Member seed = 0; seed < group_of_.size(); ++seed) {
      if (is_alone(seed)) grow_from(seed);
    }
    for (int sweep = 0; sweep < 6 && improve(); ++sweep) {
    }
    return pays_for_itself() ? group_of_ : Members();
  }

 private:
  // By whether a tie lies inside a group, and then by whether it is fast.
  using Counts = std::array<std::array<double, 2>, 2>;

  [[nodiscard]] bool is_alone(Member member) const {
    return groups_[group_of_[member]].size() == 1;
  }

  [[nodiscard]] Counts count_ties() const {
    Counts counts{};
    for (const Tie& tie : ties_)
      ++counts.at(group_of_[tie.a] == group_of_[tie.b] ? 1 : 0).at(tie.is_fast ? 1 : 0);
    return counts;
  }

  void weigh_ties() {
    const auto [slow, fast] = count_ties()[0];
    const double fast_between = (fast + 0.5) / (slow + fast + 1);
    const double slow_inside = std::min(0.01, (1 - fast_between) / 50);
    // Where nothing between groups is fast, one fast tie must still not outweigh a slow one.
    weights_[0] = std::log(slow_inside / (1 - fast_between));
    weights_[1] = std::min(std::log((1 - slow_inside) / fast_between), -0.9 * weights_[0]);
  }

  void add_ties_of(Member member, double sign) {
    for (const Member tie : neighbours_[member]) scores_[tie / 2] += sign * weights_.at(tie % 2);
  }

  // Starts from all that are fast to the seed, and drops those that fit worst until the rest agree.
  void grow_from(Member seed) {
    std::ranges::fill(scores_, 0);
    add_ties_of(seed, 1);
    Members set;
    for (Member i = 0; i < group_of_.size(); ++i) {
      if (scores_[i] > 0 && is_alone(i)) set.push_back(i);
    }
    for (const Member member : set) add_ties_of(member, 1);
    while (!set.empty()) {
      const auto worst = std::ranges::min_element(set, {}, [&](Member i) { return scores_[i]; });
      if (scores_[*worst] > 0) break;
      add_ties_of(*worst, -1);
      set.erase(worst);
    }
    move(set, group_of_[seed]);
  }

  void move(const Members& movers, Member group) {
    for (const Member member : movers) {
      std::erase(groups_[group_of_[member]], member);
      groups_[group_of_[member] = group].push_back(member);
    }
  }

  // Moves some members of one group to where they fit best. Returns whether that is elsewhere.
  bool place(const Members& movers) {
    const Member own = group_of_[movers[0]];
    std::ranges::fill(scores_, 0);
    for (const Member member : movers) {
      for (const Member tie : neighbours_[member])
        scores_[group_of_[tie / 2]] += weights_.at(tie % 2);
    }
    if (movers.size() == groups_[own].size()) scores_[own] = 0;
    // An empty group scores 0, and so takes one that fits nowhere.
    Member best = own;
    for (Member group = 0; group < groups_.size(); ++group) {
      if (scores_[group] > scores_[best] + 1e-9 && (scores_[group] > 0 || groups_[group].empty()))
        best = group;
    }
    if (best != own) move(movers, best);
    return best != own;
  }

  bool improve() {
    weigh_ties();
    bool has_moved = false;
    for (Member member = 0; member < group_of_.size(); ++member) has_moved |= place({member});
    for (const Members& group : groups_) has_moved |= group.size() > 1 && place(Members(group));
    return has_moved;
  }

  // It must explain more than it takes to say who is in which group. In a sample nothing can, so
  // there it is enough that the fast ties are few, and all lie in groups that have no slow ones.
  [[nodiscard]] bool pays_for_itself() const {
    const auto tied =
        static_cast<double>(std::ranges::count_if(neighbours_, std::not_fn(&Members::empty)));
    double price = 2;
    int real_groups = 0;
    for (const Members& group : groups_) {
      const auto size = static_cast<double>(group.size());
      if (size > 0 && !neighbours_[group[0]].empty()) price += size * std::log(tied / size);
      real_groups += size > 1 ? 1 : 0;
    }
    const auto [between, inside] = count_ties();
    const auto likelihood = [](double slow, double fast) {
      return likelihood_of_rate(slow, slow + fast);
    };
    const double gain = likelihood(between[0], between[1]) + likelihood(inside[0], inside[1]) -
                        likelihood(between[0] + inside[0], between[1] + inside[1]);
    const bool is_clean = 10 * (between[1] + inside[0]) <= inside[1] && 2 * inside[1] < between[0];
    return real_groups > 1 && (gain > price || is_clean);
  }

  const std::vector<Tie>& ties_;
  std::vector<Members> neighbours_;  // twice the other member, and 1 more if the tie is fast
  Members group_of_;
  std::vector<Members> groups_;
  std::vector<double> scores_;
  std::array<double, 2> weights_{};  // of a slow tie, and a fast one
};

}  // namespace

double likelihood_of_rate(double hits, double tries) {
  const auto term = [&](double count) { return count > 0 ? count * std::log(count / tries) : 0; };
  return term(hits) + term(tries - hits);
}

std::vector<std::uint32_t> learn_groups(std::size_t members, const std::vector<Tie>& ties) {
  const auto fast = std::ranges::count(ties, true, &Tie::is_fast);
  if (members < 4 || fast < 2 || std::ssize(ties) - fast < 4) return {};
  return Grouping(members, ties).run();
}

}  // namespace commgauge
