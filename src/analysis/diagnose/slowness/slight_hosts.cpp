// Hosts and rails that are a few percent slow. That takes the mean of all their pairs to see.
#include <algorithm>

#include "analysis/diagnose/slowness/search.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

struct Loss {
  Node node = 0;
  Direction direction = Direction::both;
  double shortfall = 0;
  double sureness = 0;  // in multiples of what noise can do
  std::vector<EdgeIndex> edges;
};

Loss loss_of(const SlownessSearch& search, Node node, Direction direction, bool only_top) {
  const Graph& graph = search.graph;
  Loss loss{node, direction};
  std::vector<double> shortfalls;
  for (const Direction way : {Direction::send, Direction::receive}) {
    if (direction != Direction::both && direction != way) continue;
    for (const EdgeIndex i : graph.edges_of(node, way)) {
      if (graph.edges[i].blamed || (only_top && !graph.edges[i].top)) continue;
      loss.edges.push_back(i);
      shortfalls.push_back(graph.edges[i].shortfall());
    }
  }
  const std::size_t peers = shortfalls.size() / (direction == Direction::both ? 2 : 1);
  if (peers < 3) return loss;
  loss.shortfall = middle_mean(shortfalls);
  if (order_statistic(shortfalls, 0.24) < loss.shortfall / 3) return loss;
  const double noise = search.beyond_noise(graph.mirrored ? peers : shortfalls.size(), only_top);
  loss.sureness = loss.shortfall / std::max(noise, 1e-3);
  return loss;
}

// A slower uplink can hide a host's limit, so the pairs on its switch also count by themselves.
std::optional<Loss> plainest_loss(const SlownessSearch& search, Node node, double least) {
  std::optional<Loss> plainest;
  for (const bool only_top : {false, true}) {
    const auto has_many_short = [&](Direction direction) {
      std::size_t all = 0;
      std::size_t short_ones = 0;
      for (const EdgeIndex i : search.graph.edges_of(node, direction)) {
        const Edge& edge = search.graph.edges[i];
        if (edge.blamed || (only_top && !edge.top)) continue;
        ++all;
        if (edge.shortfall() > least) ++short_ones;
      }
      return 4 * short_ones > all;
    };
    if (!has_many_short(Direction::send) && !has_many_short(Direction::receive)) continue;
    const Loss sending = loss_of(search, node, Direction::send, only_top);
    const Loss receiving = loss_of(search, node, Direction::receive, only_top);
    const Loss& worse = sending.shortfall > receiving.shortfall ? sending : receiving;
    if (worse.shortfall < least) continue;
    const bool is_one_way = std::min(sending.shortfall, receiving.shortfall) < worse.shortfall / 3;
    const Loss loss = is_one_way ? worse : loss_of(search, node, Direction::both, only_top);
    if (loss.shortfall > least && loss.sureness > (plainest ? plainest->sureness : 1))
      plainest = loss;
  }
  return plainest;
}

// Healthy NICs differ too, which no number of pairs averages away.
double spread_of_hosts(const SlownessSearch& search) {
  std::vector<double> losses;
  for (Node node = 0; node < search.graph.size(); ++node) {
    const Loss loss = loss_of(search, node, Direction::both, false);
    if (!loss.edges.empty()) losses.push_back(loss.shortfall);
  }
  return losses.size() < 8 ? 0 : robust_deviation(losses);
}

void report(const SlownessSearch& search, const Loss& loss) {
  const Graph& graph = search.graph;
  const std::size_t endpoint = graph.endpoints[loss.node];
  const auto tolerance = search.tolerance();
  if (!tolerance || loss.shortfall <= *tolerance) {
    search.diagnosis.slight_losses.push_back(
        {endpoint, loss.direction, -std::expm1(-loss.shortfall)});
    return;
  }
  Fault& fault = search.diagnosis.blame(FindingKind::host, {endpoint}, loss.direction,
                                        Symptom::slow, graph.links_of(loss.edges));
  search.weigh(fault, loss.edges);
  fault.remeasured = search.confirm(loss.edges);
}

}  // namespace

void find_slight_hosts(const SlownessSearch& search) {
  const Graph& graph = search.graph;
  if (graph.metric != Metric::bandwidth || graph.through_caches) return;
  double least = std::min(thresholds.host.worth_a_warning.log(), search.tolerance().value_or(1));
  std::vector<Loss> losses;
  for (Node node = 0; node < graph.size(); ++node) {
    if (auto loss = plainest_loss(search, node, least)) losses.push_back(std::move(*loss));
  }
  if (losses.empty()) return;
  least = std::max(least, thresholds.host.beyond_spread * spread_of_hosts(search));
  // Each takes its edges out of the evidence against its peers.
  std::ranges::stable_sort(losses, std::greater(), &Loss::sureness);
  for (const Loss& suspected : losses) {
    const auto loss = plainest_loss(search, suspected.node, least);
    if (!loss) continue;
    report(search, *loss);
    search.explain(loss->edges);
  }
}

}  // namespace commgauge
