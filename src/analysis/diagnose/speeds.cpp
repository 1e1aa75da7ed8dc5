// Runs the searches for slow things over every graph of a matrix, and describes what is normal.
#include <algorithm>
#include <unordered_set>

#include "analysis/diagnose/examinations.hpp"
#include "analysis/diagnose/fabric.hpp"
#include "analysis/diagnose/slowness/light_load.hpp"
#include "analysis/diagnose/slowness/search.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

std::size_t count_links(const Graph& graph, bool top) {
  const auto edges = std::ranges::count(graph.edges, top, &Edge::top);
  return static_cast<std::size_t>(edges) / (graph.mirrored ? 2 : 1);
}

bool is_rail(const Graph& graph, const LinkMatrix& matrix) {
  return matrix.endpoints[graph.endpoints[0]] != matrix.hosts[graph.endpoints[0]];
}

// A rail, or any other set of links that shares no endpoint with the rest.
struct Part {
  Graph graph;
  Switches switches;
  Baseline baseline;
  const Switches* leaves = nullptr;  // those switches, or finer ones that latency shows
};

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
      std::vector<Part> parts = parts_of(metric);
      if (parts.empty()) continue;
      examine(parts);
      compare_parts(parts);
      // Tiers that only latency shows are too slight to be sure of, so bandwidth's replace them.
      tiers = tiers_of(parts);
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

  [[nodiscard]] std::vector<Part> parts_of(Metric metric) const {
    std::vector<Part> parts;
    for (Graph& graph : graphs_of(diagnosis_.matrix, metric, local_, !by_position_)) {
      Part& part = parts.emplace_back(Part{std::move(graph)});
      part.switches = switches_of(part.graph, true);
    }
    std::vector<std::pair<const Graph*, Switches*>> cabling;
    // A job that is spread thinly over the leaves is so on every rail.
    const auto thin = std::ranges::count_if(
        parts, [](const Part& part) { return part.switches.loners_may_be_slow; });
    for (Part& part : parts) {
      if (part.switches.loners_may_be_slow && 3 * thin <= std::ssize(parts))
        part.switches = switches_of(part.graph, false);
      if (!local_ && is_rail(part.graph, diagnosis_.matrix))
        cabling.emplace_back(&part.graph, &part.switches);
    }
    borrow_leaves(diagnosis_.matrix, cabling);
    std::vector<Baseline*> rails;
    for (Part& part : parts) {
      part.baseline = by_position_ ? expect_by_position(part.graph, diagnosis_.matrix)
                                   : expect_by_tier(part.graph, part.switches);
      const auto by_latency = leaves_.find(part.graph.endpoints);
      const bool is_finer =
          by_latency != leaves_.end() && part.switches.count() == 1 && !part.switches.given;
      part.leaves = is_finer ? &by_latency->second : &part.switches;
      if (!local_ && is_rail(part.graph, diagnosis_.matrix)) rails.push_back(&part.baseline);
    }
    compare_with_other_rails(rails);
    for (Part& part : parts) {
      if (part.baseline.far && !part.baseline.in_pod)
        expect_across(part.graph, part.switches, part.baseline);
      expect_under_light_load(part.graph, part.switches, part.baseline);
    }
    return parts;
  }

  void examine(std::vector<Part>& parts) {
    const std::size_t faults_before = diagnosis_.faults.size();
    std::vector<SlownessSearch> searches;
    for (Part& part : parts) {
      searches.push_back({diagnosis_, part.graph, part.switches, part.baseline});
      find_slow_leaves(searches.back(), *part.leaves);
    }
    find_slow_hosts(searches);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      find_slow_uplinks(searches[i]);
      find_slow_routes(searches[i], *parts[i].leaves);
    }
    if (!local_ && parts[0].graph.metric == Metric::bandwidth)
      spots_.cap = find_capped_hosts(searches);
    std::ranges::for_each(searches, find_slight_hosts);
    const double pair_floor = find_slow_pairs(searches);
    std::unordered_set<std::string_view> blamed;
    for (const Fault& fault : std::span(diagnosis_.faults).subspan(faults_before))
      blamed.insert(fault.endpoints.begin(), fault.endpoints.end());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const auto& [graph, switches, baseline, leaves] = parts[i];
      const auto is_blamed = [&](std::size_t endpoint) {
        return blamed.contains(diagnosis_.matrix.endpoints[endpoint].view());
      };
      if (std::ranges::none_of(graph.endpoints, is_blamed)) cover_ambiguous_shapes(searches[i]);
      if (graph.metric == Metric::bandwidth) {
        add_blind_spots(searches[i], pair_floor, spots_);
        if (!local_) note_leaves(searches[i], *leaves);
      } else if (baseline.top - baseline.across.value_or(baseline.top) < graph.limits.distance) {
        leaves_.emplace(graph.endpoints, switches);
        const auto has_bandwidth = [](const Edge& edge) {
          return edge.link->reading(Metric::bandwidth).first > 0;
        };
        if (!local_ && std::ranges::none_of(graph.edges, has_bandwidth))
          note_leaves(searches[i], switches);
      }
    }
    if (!local_ && parts[0].graph.metric == Metric::bandwidth) describe_fabric(searches);
  }

  [[nodiscard]] Switches switches_of(const Graph& graph, bool expects_loners) const {
    if (by_position_) return one_switch(graph);
    Switches switches =
        find_switches(graph, diagnosis_.matrix, diagnosis_.options.topology, expects_loners);
    const auto by_latency = leaves_.find(graph.endpoints);
    return by_latency == leaves_.end()
               ? switches
               : settle_by_latency(graph, std::move(switches), by_latency->second);
  }

  // Rails, and the insides of two hosts, share no endpoint, so only their levels can be compared.
  void compare_parts(std::vector<Part>& parts) const {
    const Graph& first = parts[0].graph;
    std::vector<double> levels;
    levels.reserve(parts.size());
    for (const Part& part : parts) levels.push_back(part.baseline.top);
    const auto tolerance =
        SlownessSearch{diagnosis_, parts[0].graph, parts[0].switches, parts[0].baseline}
            .tolerance();
    const double limit =
        is_rail(first, diagnosis_.matrix) && !local_ && tolerance ? *tolerance : first.limits.rail;
    double standard = order_statistic(levels, 0.5);
    if (std::ranges::max(levels) > standard + 2 * std::max(limit, first.limits.rail))
      standard = std::ranges::max(levels);
    const auto slow = static_cast<std::size_t>(
        std::ranges::count_if(levels, [&](double level) { return level < standard - limit; }));
    if (!is_rail(first, diagnosis_.matrix) && 4 * slow > levels.size()) {
      std::vector<std::size_t> all;
      for (const Part& part : parts)
        all.insert(all.end(), part.graph.endpoints.begin(), part.graph.endpoints.end());
      return diagnosis_.cover(local_, CoverageStatus::untested,
                              reason::UnlikeParts{levels.size(), slow, first.metric}, all);
    }
    for (Part& part : parts) {
      if (part.baseline.top < standard - limit && !has_fast_tier(part, standard - limit / 2))
        blame_part(part.graph, part.baseline, standard, limit);
    }
  }

  // Few pairs may share a leaf, too few to learn it from. Those still show what the rail can do.
  static bool has_fast_tier(const Part& part, double speed) {
    const Graph& graph = part.graph;
    const auto is_fast = [&](const Edge& edge) {
      return edge.reverse != no_edge &&
             std::min(edge.first, graph.edges[edge.reverse].first) > speed;
    };
    const auto fast = static_cast<std::size_t>(std::ranges::count_if(graph.edges, is_fast));
    return part.switches.sparse && part.switches.count() == 1 && fast >= 4 &&
           100 * fast >= graph.edges.size();
  }

  void blame_part(Graph& graph, const Baseline& baseline, double standard, double limit) const {
    const Switches switches = one_switch(graph);
    const SlownessSearch search{diagnosis_, graph, switches, baseline};
    std::vector<EdgeIndex> edges;
    std::size_t cleared = 0;
    for (EdgeIndex i = 0; i < graph.edges.size(); ++i) {
      Edge& edge = graph.edges[i];
      if (!edge.top) continue;
      edge.expected = standard;
      if (edge.shortfall() > limit) edges.push_back(i);
      if (edge.shortfall() <= limit && graph.reading(edge).rechecks > 0) ++cleared;
    }
    if (edges.empty() || cleared >= std::min<std::size_t>(edges.size(), 3)) return;
    const Edge& first = graph.edges[edges[0]];
    Fault& fault =
        graph.size() == 2 && !local_
            ? diagnosis_.blame_pair(*first.link, graph.edges[first.reverse].link, search.slowness())
            : diagnosis_.blame(local_ ? FindingKind::host : FindingKind::group, graph.endpoints,
                               Direction::both, search.slowness(), graph.links_of(edges));
    search.weigh(fault, edges);
    fault.remeasured = search.confirm(edges);
    if (fault.kind == FindingKind::pair) {
      suspect_ends(fault, {true, true}, alternative::AnEnd::Test::both_with_third_host);
    } else if (fault.kind == FindingKind::group && is_rail(graph, diagnosis_.matrix)) {
      fault.pattern = pattern::SlowRail{};
      fault.blames_hosts = false;
    }
  }

  [[nodiscard]] std::vector<Tier> tiers_of(const std::vector<Part>& parts) const {
    std::array<std::vector<double>, 2> levels;
    std::array<std::vector<double>, 2> latencies;
    std::array<std::size_t, 2> pairs{};
    std::vector<double> light;
    std::size_t light_pairs = 0;
    for (const Part& part : parts) {
      levels[0].push_back(part.baseline.top);
      if (const auto across = part.baseline.across) levels[1].push_back(*across);
      if (const auto& own = part.baseline.light) {
        light.push_back(own->speed);
        light_pairs += own->pairs;
      }
      pairs[0] += count_links(part.graph, true);
      pairs[1] += count_links(part.graph, false);
      for (const Edge& edge : part.graph.edges) {
        if (const double us = edge.link->reading(Metric::latency).first; us > 0)
          latencies.at(edge.top ? 0 : 1).push_back(us);
      }
    }
    const std::array kinds =
        local_ ? std::array{TierKind::inside_host, TierKind::inside_host_far}
               : std::array{levels[1].empty() ? TierKind::across_hosts : TierKind::same_switch,
                            TierKind::across_switches};
    std::vector<Tier> tiers;
    for (std::size_t i = 0; i < 2 && !levels.at(i).empty(); ++i) {
      Tier& tier =
          tiers.emplace_back(Tier{diagnosis_.layer(local_), kinds.at(i), local_, pairs.at(i)});
      if (!latencies.at(i).empty()) tier.latency_us = order_statistic(latencies.at(i), 0.5);
      if (parts[0].graph.metric == Metric::latency) continue;
      tier.GBps = parts[0].graph.figure_of(order_statistic(levels.at(i), 0.5));
    }
    // Where no leaf was learnt, only this shows what the links can do.
    if (!light.empty() && median(light) > median(levels[0]) + parts[0].graph.limits.host) {
      tiers.push_back({diagnosis_.layer(local_), TierKind::light_load, local_, light_pairs,
                       parts[0].graph.figure_of(median(light))});
    }
    return tiers;
  }

  MatrixDiagnosis& diagnosis_;
  BlindSpots& spots_;
  bool local_;
  bool by_position_;
  std::map<std::vector<std::size_t>, Switches>
      leaves_;  // by latency, where a few hops explain that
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
