// What no host or switch explains: slow pairs, and faults that come and go.
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/diagnose/faults/cuts.hpp"
#include "analysis/diagnose/slowness/background.hpp"
#include "analysis/diagnose/slowness/search.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

struct Tally {
  std::uint32_t repeats = 0;
  std::uint32_t bad = 0;
  std::uint32_t good = 0;  // a repeat can lie in between
  double bad_speed = 0;

  [[nodiscard]] bool is_mixed() const { return bad > 0 && good > 0; }
};

// The bad edges of a host or a cut, and how many of its repeats were bad.
struct Share {
  std::vector<EdgeIndex> edges;
  std::size_t bad = 0;
  std::size_t repeats = 0;
};

class PairSearch {
 public:
  PairSearch(const SlownessSearch& search, Background& all)
      : search_(search), graph_(search.graph), diagnosis_(search.diagnosis), all_(all) {
    all_.nodes += graph_.size();
    all_.edges += graph_.edges.size();
    for (EdgeIndex i = 0; i < graph_.edges.size(); ++i) {
      const Tally tally = tally_of(graph_.edges[i]);
      all_.repeats += tally.repeats;
      all_.bad_repeats += tally.bad;
      if (tally.bad > 0) open_.emplace(i, tally);
    }
  }

  void find_common_causes() {
    blame_cuts();
    find_flapping_hosts();
  }

  // The rate of blips is judged without the few edges that have the most.
  void count_blips() {
    std::vector<std::size_t> counts;
    for (const auto& entry : open_)
      counts.push_back(entry.second.is_mixed() ? entry.second.bad : 0);
    std::ranges::sort(counts, std::greater());
    const std::size_t spared =
        all_.edges > 400 ? 2 : std::max<std::size_t>(graph_.edges.size() / 20, 2);
    for (std::size_t i = spared; i < counts.size(); ++i) all_.blips += counts[i];
  }

  void judge_the_rest(const Scatter& scatter) {
    std::vector<EdgeIndex> slow;
    std::vector<EdgeIndex> flapping;
    for (const auto& [i, tally] : open_) {
      const Edge& edge = graph_.edges[i];
      if (!tally.is_mixed()) {
        if (edge.shortfall() <= search_.pair_limit(edge.top)) continue;
        if (is_at_fault(edge, tally, scatter)) {
          slow.push_back(i);
        } else {
          all_.scattered.emplace_back(edge.shortfall(), edge.link);
        }
      } else if (tally.bad >= 2 && exceeds_blips(tally)) {
        flapping.push_back(i);
      } else if (3 * tally.bad >= tally.repeats) {
        all_.undecided.push_back(edge.link);
        if (graph_.reading(edge).rechecks < 3) diagnosis_.suspect(*edge.link, graph_.metric);
      } else {
        all_.rarely_bad.push_back(edge.link);
      }
    }
    blame_pairs(slow, search_.slowness());
    blame_pairs(flapping, Symptom::intermittent);
  }

 private:
  Tally tally_of(const Edge& edge) {
    // The tier of a slow host's pair may be a guess.
    const double margin = edge.blamed && (!search_.switches.given || search_.switches.sparse)
                              ? search_.baseline.top - search_.baseline.lowest
                              : 0;
    const double limit =
        search_.pair_limit(edge.top) + (search_.switches.count() > 1 ? std::max(margin, 0.0) : 0);
    Tally tally{.repeats = graph_.reading(edge).repeats};
    std::vector<double> bad;
    const auto count = [&](double speed) {
      if (edge.expected - speed > limit) bad.push_back(speed);
      if (edge.expected - speed < limit / 2) ++tally.good;
    };
    if (tally.repeats == 1) {
      count(edge.first);
    } else {
      for (const double figure : diagnosis_.matrix.repeats(*edge.link, graph_.metric))
        count(graph_.speed_of(figure));
    }
    if (bad.empty()) return tally;
    // Congestion repeats with the schedule, so a good recheck clears a pair that was always bad.
    // It cannot clear one that has been bad several times and good in between.
    const bool passed_recheck =
        graph_.reading(edge).best_recheck > 0 &&
        edge.expected - graph_.speed_of(graph_.reading(edge).best_recheck) <= limit;
    if (passed_recheck && (bad.size() == 1 || tally.good == 0)) {
      ++all_.cleared;
      return tally;
    }
    tally.bad = static_cast<std::uint32_t>(bad.size());
    tally.bad_speed = median(bad);
    return tally;
  }

  void blame_cuts() {
    std::multimap<const Link*, EdgeIndex> edges_of;
    Links bad;
    for (const auto& entry : open_) {
      bad.push_back(graph_.edges[entry.first].link);
      edges_of.emplace(bad.back(), entry.first);
    }
    for (const Cut& cut : find_cuts(bad, graph_.mirrored)) {
      Share share;
      for (const Link* link : cut.links) {
        for (auto [entry, end] = edges_of.equal_range(link); entry != end; ++entry) {
          share.edges.push_back(entry->second);
          share.bad += open_.at(entry->second).bad;
          share.repeats += open_.at(entry->second).repeats;
        }
      }
      const bool flaps = 5 * share.bad <= 4 * share.repeats;
      Fault& fault = blame_cut(diagnosis_, cut, flaps ? Symptom::intermittent : search_.slowness());
      if (flaps) {
        weigh_bad_repeats(fault, share);
      } else {
        search_.weigh(fault, share.edges);
        fault.remeasured = search_.confirm(share.edges);
      }
      close(share);
    }
  }

  [[nodiscard]] bool only_ran_in_company(EdgeIndex i) const {
    const Reading& reading = graph_.reading(graph_.edges[i]);
    return reading.crowded && !reading.alone;
  }

  void close(const Share& share) {
    for (const EdgeIndex i : share.edges) {
      open_.erase(i);
      graph_.edges[i].blamed = true;
    }
    all_.bad_repeats -= share.bad;
  }

  [[nodiscard]] Share share_of(Node node, Direction direction) const {
    Share share;
    for (const EdgeIndex i : graph_.edges_of(node, direction)) {
      share.repeats += graph_.reading(graph_.edges[i]).repeats;
      if (const auto found = open_.find(i); found != open_.end()) {
        share.edges.push_back(i);
        share.bad += found->second.bad;
      }
    }
    return share;
  }

  void examine_host(Node node) {
    const std::array shares{share_of(node, Direction::send), share_of(node, Direction::receive)};
    const auto stands_out = [&](const Share& share, std::size_t least_edges, double false_alarms) {
      return share.edges.size() >= least_edges &&
             is_improbable(share.bad, share.repeats,
                           all_.bad_repeats - shares[0].bad - shares[1].bad,
                           all_.repeats - shares[0].repeats - shares[1].repeats, false_alarms);
    };
    const double strict =
        all_.caution() * thresholds.chance.flapping_host / static_cast<double>(all_.nodes);
    if (!stands_out(shares[0], 3, strict) && !stands_out(shares[1], 3, strict)) return;
    // With static routing, the schedule can make one host's pairs collide more than any other's.
    const auto may_be_congestion = [&](const Share& share) {
      return std::ranges::all_of(share.edges, [&](EdgeIndex i) {
        return only_ran_in_company(i) && !open_.at(i).is_mixed();
      });
    };
    const bool is_unplaced =
        search_.switches.sparse && !search_.switches.given && search_.switches.guessed[node];
    const bool both_ways = stands_out(shares[0], 3, strict) && stands_out(shares[1], 3, strict);
    if (may_be_congestion(shares[0]) && may_be_congestion(shares[1]) && !(is_unplaced && both_ways))
      return;
    const bool sends = stands_out(shares[0], 2, 0.01);
    const bool receives = stands_out(shares[1], 2, 0.01);
    Share share = shares[sends ? 0 : 1];
    if (sends && receives) {
      share.edges.insert(share.edges.end(), shares[1].edges.begin(), shares[1].edges.end());
      share.bad += shares[1].bad;
      share.repeats += shares[1].repeats;
    }
    const bool never_recovers =
        std::ranges::none_of(share.edges, [&](EdgeIndex i) { return open_.at(i).is_mixed(); });
    // Its pairs that look sound may lie in a nearer tier, which the gaps in the data hide.
    const bool is_steady = never_recovers && is_unplaced;
    Fault& fault = diagnosis_.blame(
        FindingKind::host, {graph_.endpoints[node]}, direction_of(sends, receives),
        is_steady ? search_.slowness() : Symptom::intermittent, graph_.links_of(share.edges));
    if (is_steady) search_.weigh(fault, share.edges);
    if (!is_steady) weigh_bad_repeats(fault, share);
    if (never_recovers) fault.remeasured = search_.confirm(share.edges);
    close(share);
  }

  void find_flapping_hosts() {
    std::vector<std::size_t> counts(graph_.size());
    for (const auto& [i, tally] : open_) {
      counts[graph_.edges[i].src] += tally.bad;
      counts[graph_.edges[i].dst] += tally.bad;
    }
    std::vector<Node> order;
    for (Node node = 0; node < graph_.size(); ++node) {
      if (counts[node] >= 3) order.push_back(node);
    }
    std::ranges::stable_sort(order, std::greater(), [&](Node node) { return counts[node]; });
    for (const Node node : order) examine_host(node);
  }

  void weigh_bad_repeats(Fault& fault, const Share& share) const {
    const auto& [edges, bad, repeats] = share;
    std::vector<double> speeds;
    speeds.reserve(edges.size());
    for (const EdgeIndex i : edges) speeds.push_back(open_.at(i).bad_speed);
    search_.weigh(fault, edges);
    fault.measured = graph_.figure_of(median(speeds));
    fault.reach = 0.5 * static_cast<double>(edges.size());
    fault.signs = {sign::BadRepeats{bad, repeats}};
  }

  [[nodiscard]] bool exceeds_blips(const Tally& tally) const {
    return is_improbable(
        tally.bad, tally.repeats, all_.blips, all_.repeats - tally.repeats,
        all_.caution() * thresholds.chance.flapping_pair / static_cast<double>(all_.edges));
  }

  // Collisions come back with the schedule, and noise does not come back at all.
  [[nodiscard]] bool is_at_fault(const Edge& edge, const Tally& tally,
                                 const Scatter& scatter) const {
    const Reading& reading = graph_.reading(edge);
    if (reading.rechecks_alone > 0) return true;
    if (tally.repeats > 1 && all_.blips > 0 && !exceeds_blips(tally)) return false;
    // The better direction of a pair goes with the worse.
    const bool back_stands_apart =
        edge.reverse != no_edge && open_.contains(edge.reverse) &&
        scatter.stands_apart(search_, graph_.edges[edge.reverse]) &&
        graph_.edges[edge.reverse].shortfall() < edge.shortfall() + graph_.limits.host;
    return (reading.alone && tally.repeats > 1) || scatter.stands_apart(search_, edge) ||
           back_stands_apart;
  }

  // Whether another pair shows that this end can do better.
  [[nodiscard]] bool is_vindicated(Node node, Direction direction) const {
    return std::ranges::any_of(graph_.edges_of(node, direction),
                               [&](EdgeIndex i) { return !open_.contains(i); });
  }

  void suspect_unproven_ends(Fault& fault, const Edge& edge) const {
    if (graph_.mirrored &&
        std::min(graph_.sent[edge.src].size(), graph_.sent[edge.dst].size()) <= 2) {
      fault.suspected_ends = fault.hosts;
      fault.alternative = alternative::AnEndOneWay{};
      return;
    }
    const auto name = [&](Node node) {
      return diagnosis_.matrix.endpoints[graph_.endpoints[node]];
    };
    const SuspectedEnds ends{!is_vindicated(edge.src, Direction::send),
                             !is_vindicated(edge.dst, Direction::receive)};
    Label third;
    for (Node node = graph_.size() < 3 ? 0 : 3; node-- > 0;) {
      if (node != edge.src && node != edge.dst) third = name(node);
    }
    std::vector<NamedPair> pairs;
    if (ends.src) pairs.push_back({name(edge.src), third});
    if (ends.dst) pairs.push_back({third, name(edge.dst)});
    suspect_ends(fault, ends, alternative::AnEnd::Test::these_pairs, std::move(pairs));
  }

  // A flapping host spreads its bad repeats over its pairs at random, so a few can meet in one.
  [[nodiscard]] bool may_flap_itself(Node node, Direction direction, const Tally& pair) const {
    const Share share = share_of(node, direction);
    const double part = static_cast<double>(pair.repeats) / static_cast<double>(share.repeats);
    const auto pairs = static_cast<double>(graph_.edges_of(node, direction).size());
    return pairs * chance_of_at_least(pair.bad, share.bad, part) > thresholds.chance.cleared_end;
  }

  void blame_pairs(const std::vector<EdgeIndex>& indices, Symptom symptom) {
    for (const EdgeIndex i : indices) {
      const Edge& edge = graph_.edges[i];
      const bool both = std::ranges::binary_search(indices, edge.reverse);
      if (both && edge.reverse < i) continue;
      std::vector<EdgeIndex> edges{i};
      if (both) edges.push_back(edge.reverse);
      Fault& fault = diagnosis_.blame_pair(
          *edge.link, both ? graph_.edges[edge.reverse].link : nullptr, symptom);
      if (symptom == Symptom::intermittent) {
        const Tally& tally = open_.at(i);
        weigh_bad_repeats(fault, {edges, tally.bad, tally.repeats});
        suspect_ends(fault,
                     {may_flap_itself(edge.src, Direction::send, tally),
                      may_flap_itself(edge.dst, Direction::receive, tally)},
                     graph_.size() < 3 ? alternative::AnEnd::Test::soak_with_third_host
                                       : alternative::AnEnd::Test::longer_soak);
        continue;
      }
      search_.weigh(fault, edges);
      fault.remeasured = search_.confirm(edges);
      suspect_unproven_ends(fault, edge);
      if (!fault.alternative && only_ran_in_company(i)) {
        fault.alternative = alternative::Congestion{};
      } else if (!fault.alternative && !edge.top && !graph_.reading(edge).alone &&
                 graph_.metric == Metric::bandwidth &&
                 edge.shortfall() < thresholds.scatter.two_flows.log()) {
        fault.alternative = alternative::Collision{};
      }
    }
  }

  const SlownessSearch& search_;
  Graph& graph_;
  MatrixDiagnosis& diagnosis_;
  Background& all_;
  std::map<EdgeIndex, Tally> open_;  // the edges with bad repeats that nothing explains yet
};

}  // namespace

double find_slow_pairs(const std::vector<SlownessSearch>& rails) {
  Background all;
  std::vector<PairSearch> searches;
  searches.reserve(rails.size());
  for (const SlownessSearch& rail : rails) searches.emplace_back(rail, all);
  for (PairSearch& search : searches) search.find_common_causes();
  for (PairSearch& search : searches) search.count_blips();
  const Scatter scatter(rails);
  for (PairSearch& search : searches) search.judge_the_rest(scatter);
  report_the_rest(rails[0].diagnosis, rails[0].graph.metric, all, scatter);
  return scatter.floor();
}

}  // namespace commgauge
