// One metric of a connected set of links, as speeds on a logarithmic scale: more is better for
// latency too, and a difference is a ratio.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "analysis/matrix/link_matrix.hpp"
#include "analysis/matrix/thresholds.hpp"

namespace commgauge {

using Node = std::uint32_t;
using EdgeIndex = std::uint32_t;
inline constexpr EdgeIndex no_edge = std::numeric_limits<EdgeIndex>::max();

struct Edge {
  Node src = 0;
  Node dst = 0;
  EdgeIndex reverse = no_edge;
  bool top = true;      // in the fastest tier, where a limit of either end must show
  bool blamed = false;  // it is a finding's evidence, and so no other's
  const Link* link = nullptr;
  double first = 0;  // under the same conditions as the other edges
  double best = 0;   // rechecks included
  double expected = 0;

  [[nodiscard]] double shortfall() const { return expected - best; }
};

using Limits = LimitsIn<double>;

struct Graph {
  Metric metric = Metric::bandwidth;
  bool local = false;
  bool through_caches = false;  // inside a host, and in its memory
  bool mirrored = false;        // the data has no directions, so each link serves as two edges
  bool scheduled = false;  // its latencies say more of the kernel's scheduling than of the switches
  Limits limits{};
  double scatter = 0;                  // of one link's repeats, which their median hides
  std::vector<std::size_t> endpoints;  // of each node, in the matrix
  std::vector<Edge> edges;
  std::vector<std::vector<EdgeIndex>> sent;  // by node
  std::vector<std::vector<EdgeIndex>> received;

  [[nodiscard]] std::size_t size() const { return endpoints.size(); }
  [[nodiscard]] const std::vector<EdgeIndex>& edges_of(Node node, Direction direction) const {
    return direction == Direction::send ? sent[node] : received[node];
  }
  [[nodiscard]] Reading reading(const Edge& edge) const { return edge.link->reading(metric); }
  [[nodiscard]] double speed_of(double figure) const {
    return metric == Metric::latency ? -std::log(figure) : std::log(figure);
  }
  [[nodiscard]] double figure_of(double speed) const {
    return std::exp(metric == Metric::latency ? -speed : speed);
  }
  [[nodiscard]] Links links_of(const std::vector<EdgeIndex>& indices) const;
};

// Whether over a tenth of the pairs were not measured.
inline bool is_sparse(const Graph& graph) {
  return 10 * graph.edges.size() < 9 * graph.size() * (graph.size() - 1);
}

// The two directions of a pair lie in one tier, so what they differ by is noise.
std::optional<double> noise_between_directions(const Graph& graph);

// The links inside hosts, or those between them: as one graph, or one for each connected part.
std::vector<Graph> graphs_of(const LinkMatrix& matrix, Metric metric, bool local, bool in_parts);

}  // namespace commgauge
