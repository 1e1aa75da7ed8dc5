#include "analysis/matrix/graph.hpp"

#include <algorithm>

#include "analysis/matrix/partition.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

Limits limits_for(Metric metric, bool through_caches) {
  const auto& caches = thresholds.through_caches;
  const LimitsIn<Gap>& gaps = metric == Metric::latency
                                  ? (through_caches ? caches.latency : thresholds.latency)
                                  : (through_caches ? caches.bandwidth : thresholds.bandwidth);
  return {gaps.host.log(), gaps.pair.log(), gaps.uplink.log(), gaps.rail.log(),
          gaps.distance.log()};
}

void connect(Graph& graph) {
  graph.sent.assign(graph.size(), {});
  graph.received.assign(graph.size(), {});
  std::vector<std::array<std::size_t, 2>> degrees(graph.size());
  for (const Edge& edge : graph.edges) {
    ++degrees[edge.src][0];
    ++degrees[edge.dst][1];
  }
  for (Node node = 0; node < graph.size(); ++node) {
    graph.sent[node].reserve(degrees[node][0]);
    graph.received[node].reserve(degrees[node][1]);
  }
  for (EdgeIndex i = 0; i < graph.edges.size(); ++i) {
    graph.sent[graph.edges[i].src].push_back(i);
    graph.received[graph.edges[i].dst].push_back(i);
  }
  std::vector<EdgeIndex> from(graph.size(), no_edge);
  for (Node node = 0; node < graph.size(); ++node) {
    for (const EdgeIndex i : graph.received[node]) from[graph.edges[i].src] = i;
    for (const EdgeIndex i : graph.sent[node]) graph.edges[i].reverse = from[graph.edges[i].dst];
    for (const EdgeIndex i : graph.received[node]) from[graph.edges[i].src] = no_edge;
  }
}

bool is_ours(const Edge& edge) {
  return std::ranges::any_of(edge.link->records, [](const Record* record) {
    return record->method->statistic == Statistic::median_of_slowest;
  });
}

void allow_for_scheduling(Graph& graph, const LinkMatrix& matrix) {
  const auto is_long = [&](const Edge& edge) {
    return is_ours(edge) && graph.figure_of(edge.first) > thresholds.through_kernel.from_us;
  };
  if (!std::ranges::all_of(graph.edges, is_long)) return;
  graph.scheduled = true;
  // Both directions time the same round trip, so what they differ by is the scheduler's doing.
  const auto one_reading = [&](const Edge& edge) {
    const Reading reading = graph.reading(edge);
    return reading.repeats == 1 ? reading.first : matrix.repeats(*edge.link, graph.metric).front();
  };
  std::vector<double> differences{0};
  for (const Edge& edge : graph.edges) {
    if (edge.reverse != no_edge)
      differences.push_back(
          std::abs(std::log(one_reading(edge) / one_reading(graph.edges[edge.reverse]))));
  }
  const auto& gaps = thresholds.through_kernel;
  const double least =
      std::max(gaps.least.log(), order_statistic(differences, 0.9) + gaps.beyond_scatter.log());
  for (double* limit : {&graph.limits.host, &graph.limits.pair, &graph.limits.rail})
    *limit = std::max(*limit, least);
}

double scatter_of(const Graph& graph, const LinkMatrix& matrix) {
  constexpr std::size_t least_links = 12;  // fewer cannot tell noise from faults
  std::vector<double> differences;
  for (const Edge& edge : graph.edges) {
    if (graph.reading(edge).repeats < 2) continue;
    const std::vector<double> repeats = matrix.repeats(*edge.link, graph.metric);
    differences.push_back(std::log(repeats.front() / repeats.back()));
  }
  return differences.size() < least_links ? 0 : robust_deviation(differences) / std::sqrt(2.0);
}

// We time round trips, so both directions measure one thing, and a real fault shows in both.
void join_round_trips(Graph& graph) {
  for (Edge& edge : graph.edges) {
    if (edge.reverse == no_edge || !is_ours(edge)) continue;
    edge.first = std::max(edge.first, graph.edges[edge.reverse].first);
    edge.best = std::max(edge.best, graph.edges[edge.reverse].best);
  }
}

void mirror(Graph& graph) {
  graph.mirrored = true;
  for (std::size_t i = 0, count = graph.edges.size(); i < count; ++i) {
    Edge back = graph.edges[i];
    std::swap(back.src, back.dst);
    if (back.reverse == no_edge) graph.edges.push_back(back);
  }
  connect(graph);
}

}  // namespace

Links Graph::links_of(const std::vector<EdgeIndex>& indices) const {
  Links links;
  links.reserve(indices.size());
  for (const EdgeIndex i : indices) links.push_back(edges[i].link);
  return links;
}

std::optional<double> noise_between_directions(const Graph& graph) {
  constexpr std::size_t least_edges = 48;
  std::vector<double> differences;
  differences.reserve(graph.edges.size());
  for (const Edge& edge : graph.edges) {
    if (edge.reverse != no_edge)
      differences.push_back(edge.first - graph.edges[edge.reverse].first);
  }
  if (differences.size() < least_edges) return std::nullopt;
  const double noise = robust_deviation(std::move(differences)) / std::sqrt(2.0);
  return noise > 0 ? std::optional(noise) : std::nullopt;
}

std::vector<Graph> graphs_of(const LinkMatrix& matrix, Metric metric, bool local, bool in_parts) {
  const auto belongs = [&](const Link& link) {
    return matrix.is_local(link) == local && link.reading(metric).first > 0;
  };
  const std::size_t count = matrix.endpoints.size();
  Partition parts(count);
  std::vector<bool> used(count);
  for (const Link& link : matrix.links) {
    if (!belongs(link)) continue;
    used[link.src] = used[link.dst] = true;
    parts.join(link.src, link.dst);
    if (!in_parts) parts.join(link.src, 0);
  }

  std::vector<Graph> graphs;
  std::vector<std::size_t> graph_of_part(count, count);
  std::vector<Node> node_of(count);
  const bool through_caches = local && matrix.is_host_path();
  const Limits limits = limits_for(metric, through_caches);
  for (std::size_t endpoint = 0; endpoint < count; ++endpoint) {
    if (!used[endpoint]) continue;
    std::size_t& index = graph_of_part[parts.root(endpoint)];
    if (index == count) {
      index = graphs.size();
      graphs.push_back(
          {.metric = metric, .local = local, .through_caches = through_caches, .limits = limits});
    }
    node_of[endpoint] = static_cast<Node>(graphs[index].size());
    graphs[index].endpoints.push_back(endpoint);
  }
  // Growing by doubling would hold the edges twice.
  std::vector<std::size_t> edge_counts(graphs.size());
  for (const Link& link : matrix.links) {
    if (belongs(link)) ++edge_counts[graph_of_part[parts.root(link.src)]];
  }
  for (std::size_t i = 0; i < graphs.size(); ++i) graphs[i].edges.reserve(edge_counts[i]);
  for (const Link& link : matrix.links) {
    if (!belongs(link)) continue;
    Graph& graph = graphs[graph_of_part[parts.root(link.src)]];
    graph.edges.push_back({.src = node_of[link.src],
                           .dst = node_of[link.dst],
                           .link = &link,
                           .first = graph.speed_of(link.reading(metric).first),
                           .best = graph.speed_of(link.value(metric).value_or(1))});
  }
  for (Graph& graph : graphs) {
    if (through_caches && graph.size() == 2)
      graph.limits.pair = thresholds.through_caches.only_pair.log();
    connect(graph);
    graph.scatter = scatter_of(graph, matrix);
    if (metric == Metric::latency) {
      join_round_trips(graph);
      allow_for_scheduling(graph, matrix);
    }
    const bool one_way =
        std::ranges::all_of(graph.edges, [](const Edge& edge) { return edge.reverse == no_edge; });
    if (one_way || matrix.op != Operation::bandwidth) mirror(graph);
  }
  return graphs;
}

}  // namespace commgauge
