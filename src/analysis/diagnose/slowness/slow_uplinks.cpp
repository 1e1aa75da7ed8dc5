// Switches whose hosts are slow to the hosts of other switches.
#include <algorithm>

#include "analysis/diagnose/slowness/search.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

class UplinkSearch {
 public:
  // Without a `standard`, the switches set it for each other.
  explicit UplinkSearch(const SlownessSearch& search, std::optional<double> standard = {})
      : search_(search),
        fixed_standard_(standard),
        graph_(search.graph),
        switches_(search.switches),
        blocks_(search.baseline.blocks) {}

  void run() {
    if (!blame_switches()) return;
    if (switches_.count() == 2) examine_only_uplink();
    if (switches_.count() > 2) examine_blocks();
  }

  // Returns whether there were any levels to compare.
  bool blame_switches() {
    if (switches_.count() < 2 || !choose_standard()) return false;
    std::vector<std::pair<double, std::size_t>> order;
    for (std::size_t id = 0; id < switches_.count(); ++id) {
      // Smaller groups first, where two explain the same edges.
      order.emplace_back(std::min(level(id, Direction::send), level(id, Direction::receive)) +
                             usual_speed(crossing(id, Direction::send)) / 2 +
                             1e-3 * static_cast<double>(switches_.members[id].size()),
                         id);
    }
    std::ranges::sort(order);
    for (const auto& [speed, id] : order) {
      if (id != backbone_) examine(id);
    }
    return true;
  }

 private:
  static constexpr std::size_t least_edges = 4;
  static constexpr double no_level = std::numeric_limits<double>::infinity();

  // What a switch reaches with its best partners. Further tiers and others' faults do not lower it.
  [[nodiscard]] double level(std::size_t id, Direction direction) const {
    std::vector<double> speeds;
    if (switches_.sparse) {
      for (const EdgeIndex i : crossing(id, direction)) speeds.push_back(graph_.edges[i].first);
      return speeds.size() < least_edges ? no_level : order_statistic(speeds, 0.8);
    }
    for (std::size_t other = 0; other < switches_.count(); ++other) {
      const auto found =
          blocks_.find(direction == Direction::send ? Block{id, other} : Block{other, id});
      if (found != blocks_.end()) speeds.push_back(found->second);
    }
    return speeds.empty() ? no_level : std::ranges::max(speeds);
  }

  // Switches that are joined at full speed look like one large switch, which sets the standard.
  bool choose_standard() {
    std::vector<double> levels;
    std::vector<std::pair<std::size_t, std::size_t>> sizes;
    for (std::size_t id = 0; id < switches_.count(); ++id) {
      sizes.emplace_back(std::ranges::count_if(switches_.members[id],
                                               [&](Node node) { return !switches_.guessed[node]; }),
                         id);
      for (const Direction direction : {Direction::send, Direction::receive}) {
        if (level(id, direction) != no_level) levels.push_back(level(id, direction));
      }
    }
    if (levels.empty()) return false;
    standard_ = fixed_standard_.value_or(order_statistic(levels, 0.75));
    const Baseline& baseline = search_.baseline;
    if (baseline.elsewhere) {
      // Among gaps, the halves of one leaf could set the standard.
      const double usual = baseline.top - *baseline.elsewhere;
      standard_ = switches_.sparse && (!switches_.given || fixed_standard_)
                      ? usual
                      : std::max(standard_, usual);
    }
    std::ranges::sort(sizes, std::greater());

    if (!switches_.given && !graph_.local && sizes[1].first > 1 &&
        4 * sizes[0].first >= 7 * sizes[1].first &&
        (!switches_.sparse || 2 * sizes[0].first > graph_.size())) {
      backbone_ = sizes[0].second;
      standard_ = baseline.top;
    }
    return true;
  }

  // A switch with no sound neighbour in its pod reaches only what pairs between pods do.
  [[nodiscard]] bool is_merely_far(const std::vector<EdgeIndex>& edges, double best) const {
    const Baseline& baseline = search_.baseline;
    // Two switches on this rail may be the two pods of the others.
    const bool may_be_pods = !baseline.far && baseline.elsewhere && switches_.count() == 2 &&
                             !switches_.given && !backbone_;
    const auto far = may_be_pods ? baseline.lowest : baseline.far;
    return far && usual_speed(edges) > *far - limit() &&
           (switches_.sparse || best < *far + limit() / 2);
  }

  [[nodiscard]] double usual_speed(const std::vector<EdgeIndex>& edges) const {
    std::vector<double> speeds;
    speeds.reserve(edges.size());
    for (const EdgeIndex i : edges) speeds.push_back(graph_.edges[i].first);
    return speeds.empty() ? no_level : median(speeds);
  }

  [[nodiscard]] double limit() const {
    // The level of a few edges is itself noisy, and more so where pairs contend.
    return std::max(graph_.limits.uplink, 2 * search_.baseline.across_noise) +
           search_.baseline.contention;
  }

  template <class Wanted>
  [[nodiscard]] std::vector<EdgeIndex> crossing(std::size_t id, Direction direction,
                                                Wanted wanted) const {
    std::vector<EdgeIndex> edges;
    for (const Node node : switches_.members[id]) {
      for (const EdgeIndex i : graph_.edges_of(node, direction)) {
        const Edge& edge = graph_.edges[i];
        if (!edge.blamed && !switches_.joins(edge) && wanted(edge)) edges.push_back(i);
      }
    }
    return edges;
  }

  [[nodiscard]] std::vector<EdgeIndex> crossing(std::size_t id, Direction direction) const {
    return crossing(id, direction, [](const Edge& /*edge*/) { return true; });
  }

  [[nodiscard]] std::optional<double> speed_alone(const std::vector<EdgeIndex>& edges) const {
    std::vector<double> speeds;
    for (const EdgeIndex i : edges) {
      if (graph_.reading(graph_.edges[i]).alone) speeds.push_back(graph_.edges[i].best);
    }
    return speeds.empty() ? std::nullopt : std::optional(order_statistic(speeds, 0.5));
  }

  Fault& blame(std::vector<Node> nodes, Direction direction, const std::vector<EdgeIndex>& edges,
               double standard, double speed) {
    const auto has_its_own_fault = [&](Node node) {
      return std::ranges::all_of(graph_.sent[node],
                                 [&](EdgeIndex i) { return graph_.edges[i].blamed; });
    };
    std::vector<Node> known = nodes;
    std::erase_if(known, [&](Node node) {
      return switches_.guessed[node] && (!switches_.sparse || has_its_own_fault(node));
    });
    if (!known.empty()) nodes = known;
    Fault& fault = search_.diagnosis.blame(FindingKind::group, search_.endpoints_of(nodes),
                                           direction, search_.slowness(), graph_.links_of(edges));
    fault.metric = graph_.metric;
    fault.measured = graph_.figure_of(speed);
    fault.expected = graph_.figure_of(standard);
    fault.reach = static_cast<double>(edges.size()) * (1 - std::exp(speed - standard));
    return fault;
  }

  // A slow uplink slows all of its pairs, while collisions spare some. Then a pass is withheld.
  [[nodiscard]] bool may_have_collided(const std::vector<EdgeIndex>& edges) const {
    std::vector<EdgeIndex> slow;
    for (const EdgeIndex i : edges) {
      const Edge& edge = graph_.edges[i];
      if (!graph_.reading(edge).crowded || graph_.reading(edge).alone) return false;
      if (edge.first < standard_ - limit() / 2) slow.push_back(i);
    }
    if (switches_.sparse || slow.empty() || 8 * slow.size() > 7 * edges.size()) return false;
    const Links links = graph_.links_of(slow);
    search_.diagnosis.leave_untested(reason::PartlySlowUplink{search_.diagnosis.pairs_of(links)},
                                     links);
    return true;
  }

  void examine(std::size_t id) {
    // Among gaps, a host behind a slow uplink may never have met another of its leaf.
    const bool is_one = switches_.members[id].size() < 2;
    if (is_one && !(switches_.sparse && backbone_)) return;
    std::vector<EdgeIndex> edges;
    std::vector<Direction> directions;
    double speed = no_level;
    bool remeasured = true;
    bool fine_alone = false;
    for (const Direction direction : {Direction::send, Direction::receive}) {
      const std::vector<EdgeIndex> own = crossing(id, direction);
      if (level(id, direction) > standard_ - limit() || own.empty() ||
          is_merely_far(own, level(id, direction)))
        continue;
      const bool confirmed = search_.confirm(own);
      if (may_have_collided(own)) continue;
      const bool fine = speed_alone(own) > standard_ - limit();
      // Only other switches under the same load can show that this one should carry more.
      if (fine && (backbone_ || switches_.count() == 2 || graph_.metric == Metric::latency))
        continue;
      remeasured = remeasured && confirmed && !fine;
      fine_alone = fine_alone || fine;
      directions.push_back(direction);
      speed = std::min(speed, level(id, direction));
      edges.insert(edges.end(), own.begin(), own.end());
    }
    if (directions.empty()) return;
    Fault& fault =
        blame(switches_.members[id], directions.size() == 2 ? Direction::both : directions[0],
              edges, standard_, speed);
    fault.remeasured = remeasured;
    search_.explain(edges);
    if (is_one) {
      fault.kind = FindingKind::host;
    } else if (fine_alone) {
      fault.alternative = alternative::UplinkCapacity{};
    } else if (switches_.count() == 2 && !backbone_) {
      fault.alternative = alternative::EitherOfTwoSwitches{};
    } else if (backbone_) {
      fault.alternative = alternative::Oversubscription{};
    }
    std::erase_if(blocks_, [&](const auto& block) {
      return std::ranges::any_of(directions, [&](Direction direction) {
        return (direction == Direction::send ? block.first.first : block.first.second) == id;
      });
    });
  }

  // With two switches there is no other uplink to compare with, but a pair that runs alone tells.
  void examine_only_uplink() {
    const double standard = search_.baseline.top;
    const double too_slow = standard - thresholds.uplinks.slow_alone.log();
    const bool networked = graph_.metric == Metric::bandwidth && !graph_.local;
    if (!networked || backbone_ || blocks_.size() < 2) return;
    const std::size_t id = switches_.members[0].size() < switches_.members[1].size() ? 0 : 1;
    if (level(id, Direction::send) > too_slow) return;
    std::vector<EdgeIndex> edges;
    bool remeasured = true;
    for (const Direction direction : {Direction::send, Direction::receive}) {
      const std::vector<EdgeIndex> own = crossing(id, direction);
      remeasured = search_.confirm(own) && remeasured;
      edges.insert(edges.end(), own.begin(), own.end());
    }
    const auto speed = speed_alone(edges);
    if (!speed || *speed > too_slow) return;
    Fault& fault = blame(switches_.members[id], Direction::both, edges, standard, *speed);
    fault.remeasured = remeasured;
    fault.alternative = alternative::EitherOfTwoSwitches{};
  }

  // In a tree, the way between two switches is never slower than a detour by a third. Where that
  // fails for many, the fabric is of another shape.
  [[nodiscard]] std::map<Block, double> blocks_with_faster_detours() const {
    std::map<std::size_t, std::vector<std::pair<std::size_t, double>>> rows;
    for (const auto& [block, speed] : blocks_) rows[block.first].emplace_back(block.second, speed);
    std::map<Block, double> slow;
    for (const auto& [from, row] : rows) {
      std::vector<double> detours(switches_.count(), -no_level);
      for (const auto& [via, first_leg] : row) {
        if (!rows.contains(via)) continue;
        for (const auto& [to, second_leg] : rows.at(via))
          detours[to] = std::max(detours[to], std::min(first_leg, second_leg));
      }
      for (const auto& [to, speed] : row) {
        if (speed < detours[to] - std::max(limit(), graph_.limits.pair))
          slow[{from, to}] = detours[to];
      }
    }
    if (3 * slow.size() > blocks_.size()) slow.clear();
    return slow;
  }

  void examine_blocks() {
    if (graph_.metric == Metric::latency || graph_.local) return;
    const std::map<Block, double> slow = blocks_with_faster_detours();
    const auto slow_edges = static_cast<std::size_t>(std::ranges::count_if(
        graph_.edges, [&](const Edge& edge) { return edge.expected - edge.first > limit(); }));
    for (const auto& [block, standard] : slow) {
      const auto [from, to] = block;
      const bool both = slow.contains({to, from});
      if (both && from > to) continue;
      const std::size_t other = to;
      const auto edges = crossing(
          from, Direction::send, [&](const Edge& edge) { return switches_.of[edge.dst] == other; });
      if (edges.empty()) continue;
      // A few pairs can all collide by chance.
      const double bar = standard - limit();
      const auto bad =
          std::ranges::count_if(edges, [&](EdgeIndex i) { return graph_.edges[i].first < bar; });
      if (!is_improbable(static_cast<std::size_t>(bad), edges.size(), slow_edges,
                         graph_.edges.size(), 1e-5 / static_cast<double>(blocks_.size()))) {
        for (const EdgeIndex i : edges) graph_.edges[i].expected = standard;
        continue;
      }
      const bool remeasured = search_.confirm(edges);
      if (speed_alone(edges) > standard - limit()) continue;
      Fault& fault = blame(switches_.members[from], both ? Direction::both : Direction::send, edges,
                           standard, blocks_.at({from, to}));
      fault.remeasured = remeasured;
      fault.alternative = alternative::OnlySlowSwitch{
          search_.diagnosis.hosts_of(search_.endpoints_of(switches_.members[to]))};
    }
  }

  SlownessSearch search_;
  std::optional<double> fixed_standard_;
  Graph& graph_;
  const Switches& switches_;
  std::map<Block, double> blocks_;  // those that no fault explains yet
  double standard_ = 0;
  std::optional<std::size_t> backbone_;
};

// The edges from one switch to the outside hosts that nearly all of its hosts are slow to.
std::vector<EdgeIndex> slow_routes_of(const SlownessSearch& search, const Switches& leaves,
                                      std::size_t id, Direction direction) {
  struct Route {
    std::size_t edges = 0;
    std::vector<EdgeIndex> slow;
  };
  std::size_t cleared = 0;
  std::vector<Route> routes(search.graph.size());
  for (const Node node : leaves.members[id]) {
    for (const EdgeIndex i : search.graph.edges_of(node, direction)) {
      const Edge& edge = search.graph.edges[i];
      if (edge.blamed || leaves.joins(edge)) continue;
      Route& route = routes[direction == Direction::send ? edge.dst : edge.src];
      ++route.edges;
      if (edge.shortfall() > search.pair_limit(edge.top)) route.slow.push_back(i);
      if (edge.best - edge.first > search.pair_limit(edge.top)) ++cleared;
    }
  }
  std::vector<EdgeIndex> edges;
  std::size_t count = 0;
  for (const Route& route : routes) {
    if (route.slow.size() < 3 || 5 * route.slow.size() < 4 * route.edges) continue;
    edges.insert(edges.end(), route.slow.begin(), route.slow.end());
    ++count;
  }
  if (count < 2) edges.clear();  // one such host is better explained by that host
  const auto ran_alone = [&](EdgeIndex i) {
    return search.graph.reading(search.graph.edges[i]).alone;
  };
  if (cleared >= 3 && std::ranges::none_of(edges, ran_alone)) edges.clear();  // congestion, so far
  return edges;
}

}  // namespace

void find_slow_uplinks(const SlownessSearch& search) {
  UplinkSearch(search).run();
  const Switches& leaves = search.switches;
  if (leaves.pods.empty() || !search.baseline.in_pod) return;
  std::vector<std::size_t> labels;
  labels.reserve(leaves.of.size());
  for (const std::size_t leaf : leaves.of) labels.push_back(leaves.pods[leaf]);
  Switches pods = one_switch(search.graph);
  pods.number(labels);
  // Pods are few and may differ in size, so none is a backbone, and their edges give their levels.
  pods.given = pods.sparse = true;
  const Baseline among_pods{.top = *search.baseline.in_pod,
                            .across_noise = search.baseline.across_noise,
                            .contention = search.baseline.contention};
  std::optional<double> standard;
  if (const auto loss = search.baseline.far_elsewhere) standard = search.baseline.top - *loss;
  // With gaps in the data, the halves of one pod could set the standard.
  if (standard || (pods.count() > 2 && !leaves.sparse))
    UplinkSearch({search.diagnosis, search.graph, pods, among_pods}, standard).blame_switches();
}

void find_slow_routes(const SlownessSearch& search, const Switches& leaves) {
  for (std::size_t id = 0; id < leaves.count() && leaves.count() > 1; ++id) {
    if (leaves.members[id].size() < 3) continue;
    std::vector<EdgeIndex> edges = slow_routes_of(search, leaves, id, Direction::send);
    const std::vector<EdgeIndex> incoming = slow_routes_of(search, leaves, id, Direction::receive);
    const Direction direction = direction_of(!edges.empty(), !incoming.empty());
    edges.insert(edges.end(), incoming.begin(), incoming.end());
    if (edges.empty()) continue;
    Fault& fault =
        search.diagnosis.blame(FindingKind::group, search.endpoints_of(leaves.members[id]),
                               direction, search.slowness(), search.graph.links_of(edges));
    search.weigh(fault, edges);
    fault.remeasured = search.confirm(edges);
    fault.alternative = alternative::OneUplinkOfSeveral{};
    for (const EdgeIndex i : edges) {
      search.graph.edges[i].expected = search.graph.edges[i].best;
      search.graph.edges[i].blamed = true;
    }
  }
}

}  // namespace commgauge
