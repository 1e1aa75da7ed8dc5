#include "analysis/diagnose/faults/culprits.hpp"

#include <numeric>
#include <set>
#include <utility>

#include "analysis/matrix/grouping.hpp"
#include "analysis/matrix/model_parameters.hpp"
#include "analysis/matrix/partition.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

using Endpoints = std::vector<std::size_t>;
using Indices = std::vector<std::uint32_t>;  // of observations
using Place = Culprit::Place;

// Explains the bad pairs of one rail, or of any other set that no pair joins to the rest.
class CulpritSearch {
 public:
  CulpritSearch(const MatrixDiagnosis& diagnosis, const Observations& all, Indices indices,
                bool directed)
      : all_(all),
        indices_(std::move(indices)),
        directed_(directed),
        is_open_(all.size()),
        sides_(diagnosis.matrix.endpoints.size()),
        leaf_of_(sides_.size(), no_leaf) {
    for (const std::uint32_t i : indices_) {
      is_open_[i] = true;
      sides_[all[i].link->src][0].push_back(i);
      sides_[all[i].link->dst][directed ? 1 : 0].push_back(i);
    }
    for (std::size_t end = 0; end < sides_.size(); ++end) {
      if (!sides_[end][0].empty() || !sides_[end][1].empty()) endpoints_.push_back(end);
    }
    if (diagnosis.matrix.is_local(*all[indices_[0]].link)) return;
    for (SeenLeaf& leaf : diagnosis.known_leaves()) {
      std::erase_if(leaf.endpoints,
                    [&](std::size_t end) { return !std::ranges::binary_search(endpoints_, end); });
      if (leaf.endpoints.empty()) continue;
      for (const std::size_t end : leaf.is_sure ? leaf.endpoints : Endpoints())
        leaf_of_[end] = leaves_.size();
      (leaf.is_sure ? leaves_ : guesses_).push_back(std::move(leaf.endpoints));
      knows_all_leaves_ = leaf.is_sure && leaf.is_whole;
    }
  }

  std::vector<Culprit> run() {
    const auto is_in_all = [&](std::size_t end) {
      return sides_[end][0].size() + sides_[end][1].size() == indices_.size();
    };
    if (bad_in(indices_).size() == indices_.size() && std::ranges::none_of(endpoints_, is_in_all)) {
      take({Place::every_pair, endpoints_}, indices_);
      return culprits_;
    }
    find_wholly_bad_endpoints();
    // Some places must explain nearly all that is left, or else it lies in the fabric at large.
    if (bad_in(indices_).empty()) return culprits_;
    const std::size_t among = static_cast<std::size_t>(std::ranges::count(is_open_, true));
    const std::vector<bool> was_open = is_open_;
    const std::size_t certain = culprits_.size();
    while (culprits_.size() < certain + 3 && find_a_place()) {
    }
    const auto partial = std::ranges::count_if(culprits_, [](const Culprit& one) {
      return one.place == Place::some_of_its_pairs ||
             (one.place == Place::uplinks && 2 * one.evidence.size() < one.tried);
    });
    if (!are_few(bad_in(indices_), among) || partial > 1) {
      culprits_.resize(certain);
      is_open_ = was_open;
      take({Place::many_paths, endpoints_}, indices_);
    }
    find_pairs(among);
    return culprits_;
  }

 private:
  static constexpr std::size_t no_leaf = SIZE_MAX;

  [[nodiscard]] Indices open_in(Indices some) const {
    std::erase_if(some, [&](std::uint32_t i) { return !is_open_[i]; });
    return some;
  }
  [[nodiscard]] Indices bad_in(const Indices& some) const {
    Indices bad;
    std::ranges::copy_if(some, std::back_inserter(bad),
                         [&](std::uint32_t i) { return is_open_[i] && all_[i].is_bad; });
    return bad;
  }
  [[nodiscard]] std::size_t count_pairs(const Indices& some) const {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
    for (const std::uint32_t i : some)
      pairs.emplace_back(std::minmax(all_[i].link->src, all_[i].link->dst));
    std::ranges::sort(pairs);
    return static_cast<std::size_t>(std::unique(pairs.begin(), pairs.end()) - pairs.begin());
  }
  // Two may break anywhere, and a few more among many.
  [[nodiscard]] bool are_few(const Indices& bad, std::size_t among) const {
    const std::size_t few = parameters.fabric.few_pairs;
    return count_pairs(bad) <= (1000 * bad.size() <= among ? 4 * few
                                : 50 * bad.size() <= among ? few
                                                           : few / 2);
  }

  void take(Culprit culprit, const Indices& through_it) {
    for (const std::uint32_t i : open_in(through_it)) {
      ++culprit.tried;
      if (all_[i].is_bad) culprit.evidence.push_back(all_[i]);
      is_open_[i] = false;
    }
    culprits_.push_back(std::move(culprit));
  }

  // Its pairs in each direction in which none is good.
  [[nodiscard]] std::pair<Indices, Direction> wholly_bad_sides(std::size_t end) const {
    Indices bad;
    std::array<bool, 2> is_bad{};
    for (std::size_t way = 0; way < 2; ++way) {
      const Indices& side = sides_[end].at(way);
      is_bad.at(way) = !side.empty() &&
                       std::ranges::all_of(side, [&](auto i) { return all_[i].is_bad; }) &&
                       !open_in(side).empty();
      if (is_bad.at(way)) bad.insert(bad.end(), side.begin(), side.end());
    }
    return {bad, direction_of(is_bad[0], is_bad[1] || !directed_)};
  }

  void find_wholly_bad_endpoints() {
    std::vector<std::pair<std::size_t, std::size_t>> suspects;
    for (const std::size_t end : endpoints_) {
      const Indices bad = wholly_bad_sides(end).first;
      if (count_pairs(bad) >= 2) suspects.emplace_back(bad.size(), end);
    }
    std::vector<bool> is_suspect(sides_.size());
    for (const auto& suspect : suspects) is_suspect[suspect.second] = true;
    if (suspects.empty()) return;
    Indices elsewhere = indices_;
    std::erase_if(elsewhere, [&](auto i) {
      return is_suspect[all_[i].link->src] || is_suspect[all_[i].link->dst];
    });
    const Indices bad_elsewhere = bad_in(elsewhere);
    // Where many paths are bad, a few meet in one endpoint by chance.
    const double rate =
        are_few(bad_elsewhere, elsewhere.size())
            ? 0
            : static_cast<double>(bad_elsewhere.size()) / static_cast<double>(elsewhere.size());
    std::ranges::stable_sort(suspects, std::greater(),
                             [](const auto& suspect) { return suspect.first; });
    for (const auto& [count, end] : suspects) {
      const auto [bad, direction] = wholly_bad_sides(end);
      const Indices open = open_in(bad);
      const std::size_t peers = count_pairs(open);
      if (peers < 2 ||
          std::pow(rate, peers) * static_cast<double>(endpoints_.size()) > parameters.chance.port)
        continue;
      const bool fails_a_neighbour =
          leaf_of_[end] != no_leaf && std::ranges::any_of(open, [&, own = end](auto i) {
            const std::size_t peer = all_[i].link->src + all_[i].link->dst - own;
            return leaf_of_[peer] == leaf_of_[own] && !is_suspect[peer];
          });
      const bool met_all = are_nearly_all(count_pairs(bad), endpoints_.size() - 1);
      take({.place = Place::endpoint,
            .endpoints = {end},
            .direction = direction,
            .proof = fails_a_neighbour ? NicProof::with_a_neighbour
                     : met_all         ? NicProof::with_all_peers
                                       : NicProof::none},
           bad);
    }
  }

  // Itself, and the peers of its good pairs in that direction.
  [[nodiscard]] Endpoints reached_by(std::size_t end, std::size_t way) const {
    std::set<std::size_t> reached{end};
    for (const std::uint32_t i : sides_[end].at(way)) {
      if (!all_[i].is_bad) reached.insert({all_[i].link->src, all_[i].link->dst});
    }
    return {reached.begin(), reached.end()};
  }

  // Takes endpoints in and out of a set for as long as its cut explains the bad pairs better.
  [[nodiscard]] Endpoints improved(const Endpoints& set, double hits, double tries) const {
    std::vector<bool> is_inside(sides_.size());
    double own_hits = 0;
    double own_tries = 0;
    const auto toggle = [&](std::size_t end) {
      for (const Indices& side : sides_[end]) {
        for (const std::uint32_t i : side) {
          if (!is_open_[i]) continue;
          const double change =
              is_inside[all_[i].link->src] == is_inside[all_[i].link->dst] ? 1 : -1;
          own_tries += change;
          own_hits += all_[i].is_bad ? change : 0;
        }
      }
      is_inside[end] = !is_inside[end];
      // A bad pair elsewhere is a second fault, and costs that.
      return likelihood_of_rate(own_hits, own_tries) +
             std::min(likelihood_of_rate(hits - own_hits, tries - own_tries),
                      (own_hits - hits) * std::log(tries));
    };
    double best = 0;
    for (const std::size_t end : set) best = toggle(end);
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const std::size_t end : endpoints_) {
        const double score = toggle(end);
        if (score > best + (is_inside[end] ? 2 * std::log(endpoints_.size()) : 1)) {
          best = score;
          has_changed = true;
        } else {
          toggle(end);
        }
      }
    }
    const bool is_smaller =
        2 * static_cast<std::size_t>(std::ranges::count(is_inside, true)) <= endpoints_.size();
    Endpoints inside;
    std::ranges::copy_if(endpoints_, std::back_inserter(inside),
                         [&](std::size_t end) { return is_inside[end] == is_smaller; });
    return inside;
  }

  // Sets of endpoints that may lie behind something bad: the leaves, the worst endpoints, each of
  // those with the peers that it does reach, and the groups that the good pairs form.
  [[nodiscard]] std::vector<Endpoints> candidates(const Indices& open, double hits) const {
    std::vector<Endpoints> sets = leaves_;
    std::vector<Endpoints> guesses;
    std::vector<std::tuple<std::size_t, std::size_t, std::size_t>> worst;
    for (const std::size_t end : endpoints_) {
      for (std::size_t way = 0; way < 2; ++way)
        worst.emplace_back(bad_in(sides_[end].at(way)).size(), end, way);
    }
    std::ranges::sort(worst, std::greater());
    for (const auto& [bad, end, way] : std::span(worst).first(3)) {
      sets.push_back({end});
      const Endpoints reached = reached_by(end, way);
      guesses.push_back(2 * reached.size() <= endpoints_.size() ? reached : Endpoints{end});
      std::ranges::copy_if(
          guesses_, std::back_inserter(guesses),
          [own = end](const Endpoints& leaf) { return std::ranges::binary_search(leaf, own); });
    }
    if (knows_all_leaves_ && leaves_.size() > 1) return sets;
    std::vector<Tie> ties;
    for (const std::uint32_t i : open)
      ties.push_back({all_[i].link->src, all_[i].link->dst, !all_[i].is_bad});
    const std::vector<std::uint32_t> group_of = learn_groups(sides_.size(), ties);
    for (const auto& [bad, end, way] : std::span(worst).first(group_of.empty() ? 0 : 2)) {
      std::ranges::copy_if(
          endpoints_, std::back_inserter(guesses.emplace_back()),
          [&, own = end](std::size_t other) { return group_of[other] == group_of[own]; });
    }
    for (const Endpoints& guess : guesses)
      sets.push_back(improved(guess, hits, static_cast<double>(open.size())));
    return sets;
  }

  struct Cut {
    Endpoints inside;
    std::array<Indices, 2> ways;  // out of it, and into it
    Indices within;
    std::array<std::size_t, 2> bad{};
  };

  [[nodiscard]] Cut cut_around(const Endpoints& inside) const {
    Cut cut{inside};
    const auto holds = [&](std::size_t end) { return std::ranges::binary_search(inside, end); };
    for (const std::size_t end : inside) {
      for (std::size_t way = 0; way < 2; ++way) {
        for (const std::uint32_t i : open_in(sides_[end].at(way))) {
          const Link& link = *all_[i].link;
          if (holds(link.src) && holds(link.dst)) {
            if (way == 0 && link.src == end) cut.within.push_back(i);
          } else {
            cut.ways.at(way).push_back(i);
            cut.bad.at(way) += all_[i].is_bad ? 1U : 0U;
          }
        }
      }
    }
    return cut;
  }

  // The set whose cut holds bad pairs far more often than the rest do. One that explains nearly all
  // of them goes first, and then the likelier.
  bool find_a_place() {
    const Indices bad = bad_in(indices_);
    if (count_pairs(bad) < 3) return false;
    const Indices open = open_in(indices_);
    const auto tries = static_cast<double>(open.size());
    const auto hits = static_cast<double>(bad.size());
    std::optional<Cut> best;
    std::tuple<bool, double, std::ptrdiff_t> best_rank;
    for (const Endpoints& set : candidates(open, hits)) {
      Cut cut = cut_around(set);
      if (!cut.within.empty() && bad_in(cut.within).size() == cut.within.size() &&
          2 * cut.within.size() > bad.size()) {
        take({Place::leaf, set}, cut.within);
        return true;
      }
      for (std::size_t way = 0; way < 2; ++way) {
        if (10 * cut.bad.at(way) < cut.bad.at(1 - way))
          cut.ways.at(way).clear(), cut.bad.at(way) = 0;
      }
      const auto own_tries = static_cast<double>(cut.ways[0].size() + cut.ways[1].size());
      const auto own_hits = static_cast<double>(cut.bad[0] + cut.bad[1]);
      if (own_hits < 3 || own_hits * (tries - own_tries) < 4 * (hits - own_hits) * own_tries)
        continue;
      const double gain = likelihood_of_rate(own_hits, own_tries) +
                          likelihood_of_rate(hits - own_hits, tries - own_tries) -
                          likelihood_of_rate(hits, tries);
      // A guess pays for saying who is in it. Every bad pair between two leaves lies on the cut of
      // each.
      const auto size = static_cast<double>(set.size());
      const bool is_a_leaf = size > 1 && std::ranges::count(leaves_, set) > 0;
      const double price =
          4 + (is_a_leaf   ? std::log(leaves_.size())
               : size == 1 ? std::log(endpoints_.size())
                           : -likelihood_of_rate(size, static_cast<double>(endpoints_.size())));
      const bool explains_all =
          own_hits >= 0.9 * hits || (size == 1 && hits - own_hits <= parameters.fabric.few_pairs);
      const bool is_plain =
          own_hits == hits && (own_hits == own_tries || (is_a_leaf && leaves_.size() == 2));
      if (gain < price && !is_plain) continue;
      const std::tuple rank{explains_all, std::round((gain - price) * 1e3), -std::ssize(set)};
      if (!best || rank >= best_rank) std::tie(best, best_rank) = std::pair{std::move(cut), rank};
    }
    if (best) take_cut(*best);
    return best.has_value();
  }

  void take_cut(const Cut& cut) {
    Indices crossing = cut.ways[0];
    crossing.insert(crossing.end(), cut.ways[1].begin(), cut.ways[1].end());
    Culprit culprit{Place::uplinks, cut.inside,
                    direction_of(cut.bad[0] > 0, cut.bad[1] > 0 || !directed_)};
    if (cut.inside.size() == 1) {
      // With static routes, one cable between switches carries all that a host gets from other
      // leaves.
      const std::size_t end = cut.inside[0];
      const auto is_with_neighbour = [&](std::uint32_t i) {
        return leaf_of_[all_[i].link->src] == leaf_of_[all_[i].link->dst];
      };
      const Indices bad = bad_in(crossing);
      const bool has_leaf = leaf_of_[end] != no_leaf;
      if (has_leaf && std::ranges::any_of(bad, is_with_neighbour))
        culprit.proof = NicProof::with_a_neighbour;
      const auto far =
          static_cast<std::size_t>(std::ranges::count_if(crossing, std::not_fn(is_with_neighbour)));
      if (has_leaf && culprit.proof == NicProof::none && bad.size() == far &&
          far < crossing.size()) {
        culprit.endpoints = leaves_[leaf_of_[end]];
      } else if (const Endpoints reached = reached_by(end, cut.bad[0] > 0 ? 0 : 1);
                 !has_leaf && reached.size() >= 3 &&
                 reached.size() <= parameters.fabric.largest_leaf &&
                 2 * reached.size() <= endpoints_.size() && culprit.direction != Direction::both) {
        culprit.endpoints = reached;
      } else {
        culprit.place = Place::some_of_its_pairs;
      }
    }
    culprit.is_one_of_two = leaves_.size() == 2 || 2 * cut.inside.size() == endpoints_.size();
    take(std::move(culprit), crossing);
  }

  void find_pairs(std::size_t among) {
    const Indices bad = bad_in(indices_);
    const std::size_t possible = endpoints_.size() * (endpoints_.size() - 1) / 2;
    std::set<std::uint32_t> ends;
    for (const std::uint32_t i : bad) ends.insert({all_[i].link->src, all_[i].link->dst});
    const bool are_entwined = count_pairs(bad) >= 3 && ends.size() <= count_pairs(bad) + 1;
    const bool all_cross = count_pairs(bad) >= 2 && std::ranges::all_of(bad, [&](std::uint32_t i) {
                             const Link& link = *all_[i].link;
                             return leaf_of_[link.src] != no_leaf &&
                                    leaf_of_[link.src] != leaf_of_[link.dst] &&
                                    all_[i].measured == 0;
                           });
    const bool stand_for_more =
        are_entwined || all_cross ||
        std::ranges::count(culprits_, Place::uplinks, &Culprit::place) > 0 ||
        (200 * bad.size() > among && 2 * count_pairs(indices_) < possible);
    for (const std::uint32_t i : bad) {
      if (!is_open_[i]) continue;
      const Link& link = *all_[i].link;
      Indices ways{i};
      std::ranges::copy_if(bad, std::back_inserter(ways), [&](auto j) {
        return all_[j].link->src == link.dst && all_[j].link->dst == link.src;
      });
      take({.endpoints = {link.src, link.dst},
            .direction = direction_of(true, ways.size() > 1 || !directed_),
            .stands_for_more = stand_for_more},
           ways);
    }
  }

  const Observations& all_;
  Indices indices_;
  bool directed_;
  std::vector<bool> is_open_;                  // no culprit explains it yet
  std::vector<std::array<Indices, 2>> sides_;  // by endpoint: sent, and received
  Endpoints endpoints_;
  std::vector<Endpoints> leaves_;
  std::vector<Endpoints> guesses_;  // at leaves
  bool knows_all_leaves_ = false;
  std::vector<std::size_t> leaf_of_;
  std::vector<Culprit> culprits_;
};

}  // namespace

std::vector<Culprit> find_culprits(const MatrixDiagnosis& diagnosis,
                                   const Observations& observations, bool directed) {
  if (std::ranges::none_of(observations, [](const Observation& one) { return one.is_bad; }))
    return {};
  Partition joined(diagnosis.matrix.endpoints.size());
  for (const Observation& one : observations) joined.join(one.link->src, one.link->dst);
  std::map<std::size_t, Indices> parts;
  for (const Observation& one : observations) {
    if (one.is_bad) parts.try_emplace(joined.root(one.link->src));
  }
  for (std::uint32_t i = 0; i < observations.size(); ++i) {
    if (const auto part = parts.find(joined.root(observations[i].link->src)); part != parts.end())
      part->second.push_back(i);
  }
  std::vector<Culprit> culprits;
  for (auto& part : parts)
    std::ranges::move(
        CulpritSearch(diagnosis, observations, std::move(part.second), directed).run(),
        std::back_inserter(culprits));
  return culprits;
}

}  // namespace commgauge
