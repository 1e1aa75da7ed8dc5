// Runs the searches for slow things over every graph of a matrix, and describes what is normal.
#include <algorithm>
#include <unordered_set>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/slowness/search.hpp"
#include "commgauge/statistics.hpp"
#include "commgauge/text.hpp"

namespace commgauge {
namespace {

std::size_t count_links(const Graph& graph, bool top) {
  const auto edges = std::ranges::count(graph.edges, top, &Edge::top);
  return static_cast<std::size_t>(edges) / (graph.mirrored ? 2 : 1);
}

bool is_rail(const Graph& graph, const LinkMatrix& matrix) {
  return matrix.endpoints[graph.endpoints[0]] != matrix.hosts[graph.endpoints[0]];
}

class SpeedExamination {
 public:
  SpeedExamination(MatrixDiagnosis& diagnosis, BlindSpots& spots, bool local)
      : diagnosis_(diagnosis),
        spots_(spots),
        local_(local),
        by_position_(local && count_hosts_with_local_links() >= 3) {}

  // Latency goes first: it shows the switches of a fabric whose bandwidth is even.
  void run() {
    std::vector<Tier> tiers;
    for (const Metric metric : {Metric::latency, Metric::bandwidth}) {
      std::vector<Graph> graphs = graphs_of(diagnosis_.matrix, metric, local_, !by_position_);
      std::vector<Baseline> baselines;
      baselines.reserve(graphs.size());
      for (Graph& graph : graphs) baselines.push_back(examine(graph, graphs.size() == 1));
      if (graphs.empty()) continue;
      compare_parts(graphs, baselines);
      // Tiers that only latency shows are too slight to be sure of, so bandwidth's replace them.
      tiers = tiers_of(graphs, baselines);
    }
    std::ranges::move(tiers, std::back_inserter(diagnosis_.whole.tiers));
  }

 private:
  [[nodiscard]] std::size_t count_hosts_with_local_links() const {
    std::unordered_set<Label> hosts;
    for (const Link& link : diagnosis_.matrix.links) {
      if (diagnosis_.matrix.is_local(link)) hosts.insert(diagnosis_.matrix.hosts[link.src]);
    }
    return hosts.size();
  }

  Baseline examine(Graph& graph, bool is_only_part) {
    const Switches switches = switches_of(graph);
    Baseline baseline = by_position_ ? expect_by_position(graph, diagnosis_.matrix)
                                     : expect_by_tier(graph, switches);
    const SlownessSearch search{diagnosis_, graph, switches, baseline};
    const std::size_t findings_before = diagnosis_.findings.size();
    find_slow_hosts(search);
    find_slow_uplinks(search);
    const auto by_latency = leaves_.find(graph.endpoints);
    find_slow_routes(search, switches.count() == 1 && by_latency != leaves_.end()
                                 ? by_latency->second
                                 : switches);
    find_slow_pairs(search);
    if (diagnosis_.findings.size() == findings_before) raise_doubts(search);

    if (graph.metric == Metric::latency) {
      const bool by_hops =
          baseline.top - baseline.across.value_or(baseline.top) < graph.limits.distance;
      if (by_hops) leaves_.emplace(graph.endpoints, switches);
      return baseline;
    }
    add_blind_spots(search, spots_);
    if (!local_ && is_only_part) describe_switches(search);
    return baseline;
  }

  // If latency parts the hosts just as bandwidth does, and by no more than a few hops cost, the
  // parts are real switches.
  [[nodiscard]] Switches switches_of(const Graph& graph) const {
    if (by_position_) return one_switch(graph);
    Switches switches = find_switches(graph, diagnosis_.matrix, diagnosis_.options.topology);
    const auto by_latency = leaves_.find(graph.endpoints);
    if (by_latency != leaves_.end() && switches.count() > 1 && by_latency->second.of == switches.of)
      switches.given = true;
    return switches;
  }

  void describe_switches(const SlownessSearch& search) const {
    const Switches& switches = search.switches;
    const Baseline& baseline = search.baseline;
    Diagnosis& whole = diagnosis_.whole;
    if (switches.count() < 2 || !whole.switches.empty()) return;
    for (const std::vector<Node>& members : switches.members) {
      auto& names = whole.switches.emplace_back();
      for (const std::size_t endpoint : search.endpoints_of(members)) {
        names.push_back(diagnosis_.matrix.endpoints[endpoint].str());
      }
    }
    const auto groups = std::ranges::count(diagnosis_.findings, FindingKind::group, &Finding::kind);
    const bool all_explained =
        groups > 0 && static_cast<std::size_t>(groups) + 1 >= switches.count();
    if (!baseline.across ||
        *baseline.across > baseline.top - thresholds.uplinks.worth_saying.log() || all_explained)
      return;
    const bool proven = std::ranges::any_of(search.graph.edges, [&](const Edge& edge) {
      return !edge.top && search.graph.reading(edge).alone;
    });
    const double share = std::exp(*baseline.across - baseline.top);
    const bool oversubscribed = share < thresholds.uplinks.oversubscribed.share();
    whole.properties.push_back(fmt::format(
        "The hosts lie on {} switches, and pairs across them get {:.0f}% of what pairs on one "
        "get{}.{}",
        switches.count(), 100 * share, oversubscribed ? ": the fabric is oversubscribed" : "",
        oversubscribed && switches.count() == 2 && !proven
            ? " With two switches a slow uplink would look the same; links --serial tells them "
              "apart."
            : ""));
  }

  // Rails, and the insides of two hosts, share no endpoint, so only their levels can be compared.
  void compare_parts(std::vector<Graph>& graphs, const std::vector<Baseline>& baselines) const {
    std::vector<double> levels;
    levels.reserve(baselines.size());
    for (const Baseline& baseline : baselines) levels.push_back(baseline.top);
    const double limit = graphs[0].limits.rail;
    double standard = order_statistic(levels, 0.5);
    if (std::ranges::max(levels) > standard + 2 * limit) standard = std::ranges::max(levels);
    const auto slow = static_cast<std::size_t>(
        std::ranges::count_if(levels, [&](double level) { return level < standard - limit; }));
    if (!is_rail(graphs[0], diagnosis_.matrix) && 4 * slow > levels.size()) {
      std::vector<std::size_t> all;
      for (const Graph& graph : graphs)
        all.insert(all.end(), graph.endpoints.begin(), graph.endpoints.end());
      return diagnosis_.cover(
          local_, CoverageStatus::untested,
          fmt::format("The pairs fall into {} parts that share no host, and {} of them are worse "
                      "in {}; measure pairs between the parts.",
                      levels.size(), slow, name_of(graphs[0].metric)),
          all);
    }
    for (std::size_t i = 0; i < graphs.size(); ++i) {
      if (levels[i] < standard - limit) blame_part(graphs[i], baselines[i], standard);
    }
  }

  void blame_part(Graph& graph, const Baseline& baseline, double standard) const {
    const Switches switches = one_switch(graph);
    const SlownessSearch search{diagnosis_, graph, switches, baseline};
    std::vector<EdgeIndex> edges;
    std::size_t cleared = 0;
    for (EdgeIndex i = 0; i < graph.edges.size(); ++i) {
      Edge& edge = graph.edges[i];
      if (!edge.top) continue;
      edge.expected = standard;
      if (edge.shortfall() > graph.limits.rail) edges.push_back(i);
      if (edge.shortfall() <= graph.limits.rail && graph.reading(edge).rechecks > 0) ++cleared;
    }
    if (edges.empty() || cleared >= std::min<std::size_t>(edges.size(), 3)) return;
    const Edge& first = graph.edges[edges[0]];
    Finding& finding =
        graph.size() == 2 && !local_
            ? diagnosis_.blame_pair(*first.link, graph.edges[first.reverse].link, search.slowness())
            : diagnosis_.blame(local_ ? FindingKind::host : FindingKind::group, graph.endpoints,
                               Direction::both, search.slowness(), graph.links_of(edges));
    search.weigh(finding, edges);
    finding.remeasured = search.confirm(edges);
    if (finding.kind == FindingKind::pair) {
      suspect_ends(finding, {true, true}, "measuring both with a third host");
    } else if (finding.kind == FindingKind::group && is_rail(graph, diagnosis_.matrix)) {
      finding.summary = fmt::format("The rail of {} is slower than the other rails on every host",
                                    list_some(finding.endpoints, 3));
      finding.next_step = "Check that rail's switch, and which NIC its ranks use.";
      finding.blames_hosts = false;
    }
  }

  [[nodiscard]] std::vector<Tier> tiers_of(const std::vector<Graph>& graphs,
                                           const std::vector<Baseline>& baselines) const {
    std::array<std::vector<double>, 2> levels;
    std::array<std::vector<double>, 2> latencies;
    std::array<std::size_t, 2> pairs{};
    for (std::size_t i = 0; i < graphs.size(); ++i) {
      levels[0].push_back(baselines[i].top);
      if (const auto across = baselines[i].across) levels[1].push_back(*across);
      pairs[0] += count_links(graphs[i], true);
      pairs[1] += count_links(graphs[i], false);
      for (const Edge& edge : graphs[i].edges) {
        if (const double us = edge.link->reading(Metric::latency).first; us > 0)
          latencies.at(edge.top ? 0 : 1).push_back(us);
      }
    }
    const std::array names =
        local_ ? std::array{"inside a host", "inside a host, far"}
               : std::array{levels[1].empty() ? "across hosts" : "same switch", "across switches"};
    std::vector<Tier> tiers;
    for (std::size_t i = 0; i < 2 && !levels.at(i).empty(); ++i) {
      Tier& tier =
          tiers.emplace_back(Tier{diagnosis_.layer(local_), names.at(i), local_, pairs.at(i)});
      if (!latencies.at(i).empty()) tier.latency_us = order_statistic(latencies.at(i), 0.5);
      if (graphs[0].metric == Metric::latency) continue;
      tier.GBps = graphs[0].figure_of(order_statistic(levels.at(i), 0.5));
    }
    return tiers;
  }

  MatrixDiagnosis& diagnosis_;
  BlindSpots& spots_;
  bool local_;
  bool by_position_;
  std::map<std::vector<std::size_t>, Switches> leaves_;  // by latency, for each part's endpoints
};

}  // namespace

BlindSpots examine_speeds(MatrixDiagnosis& diagnosis) {
  BlindSpots inside_hosts;
  BlindSpots across_hosts;
  SpeedExamination(diagnosis, inside_hosts, true).run();
  SpeedExamination(diagnosis, across_hosts, false).run();
  return across_hosts.pairs.empty() ? inside_hosts : across_hosts;
}

}  // namespace commgauge
