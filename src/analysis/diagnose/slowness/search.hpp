// The searches for slow things in one graph. Each lowers what is expected of the edges that it
// explains, so that the next sees only what is left.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"
#include "analysis/diagnose/slowness/baseline.hpp"

namespace commgauge {

// The mean of the middle half, which collisions do not move.
double middle_mean(std::vector<double> values);

struct SlownessSearch {
  MatrixDiagnosis& diagnosis;
  Graph& graph;
  const Switches& switches;
  const Baseline& baseline;

  // The shortfall from which a host with this many edges, or one pair, is at fault.
  [[nodiscard]] double host_limit(std::size_t edges, bool top) const;
  [[nodiscard]] double pair_limit(bool top) const;
  // The user's, where it applies.
  [[nodiscard]] std::optional<double> tolerance() const;
  // The shortfall that noise alone does not give the mean of this many edges.
  [[nodiscard]] double beyond_noise(std::size_t edges, bool top) const;

  [[nodiscard]] Symptom slowness() const {
    return graph.metric == Metric::latency ? Symptom::latency : Symptom::slow;
  }
  [[nodiscard]] std::vector<std::size_t> endpoints_of(const std::vector<Node>& nodes) const;

  // Asks for some of these edges to be measured again alone, unless enough have been.
  // Returns whether that has confirmed them.
  bool confirm(const std::vector<EdgeIndex>& edges) const;
  // Gives the fault the figures of these edges.
  void weigh(Fault& fault, const std::vector<EdgeIndex>& edges) const;
  // Takes these edges out of the evidence, and expects of them only what their fault leaves.
  void explain(const std::vector<EdgeIndex>& edges) const;
};

// `leaves` may know switches that the graph's own speeds do not show.
void find_slow_leaves(const SlownessSearch& search, const Switches& leaves);
// The rails of a fabric share their noise, so they are searched together.
void find_slow_hosts(const std::vector<SlownessSearch>& rails);
void find_slow_uplinks(const SlownessSearch& search);
// With static routing, one bad uplink of several slows a switch's traffic to certain hosts only.
void find_slow_routes(const SlownessSearch& search, const Switches& leaves);
struct SureCap {
  double gap = 0;  // below the full rate, from which a cap on any endpoint would have been found
  bool covers_all = false;  // so would any other loss of that size
};
// Hosts whose limit lies above that of busy uplinks.
SureCap find_capped_hosts(const std::vector<SlownessSearch>& rails);
// Hosts that are a little slow: a warning, or a fault within the user's tolerance.
void find_slight_hosts(const SlownessSearch& search);
// Returns the shortfall under which a further pair would be lost in the noise.
double find_slow_pairs(const std::vector<SlownessSearch>& rails);

// For a graph with no faults: the cases in which a fault could pass for the shape of the fabric.
void cover_ambiguous_shapes(const SlownessSearch& search);

}  // namespace commgauge
