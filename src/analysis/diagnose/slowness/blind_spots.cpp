#include "analysis/diagnose/slowness/blind_spots.hpp"

#include <algorithm>

#include "results/statistics.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_spots = 8;
constexpr double unseen = std::numeric_limits<double>::infinity();

// Of hundreds, the very hardest owe that to chance, and a claim has to hold 95 times in 100.
void keep_hardest(std::vector<BlindSpot> found, std::vector<BlindSpot>& kept) {
  const auto spared = static_cast<std::ptrdiff_t>(found.size() / 100);
  const auto end = found.begin() + std::min(spared + std::ptrdiff_t{most_spots}, std::ssize(found));
  std::ranges::partial_sort(found, end, std::greater(), &BlindSpot::gap);
  kept.insert(kept.end(), found.begin() + spared, end);
  std::ranges::stable_sort(kept, std::greater(), &BlindSpot::gap);
  kept.resize(std::min(kept.size(), most_spots));
}

// What find_slow_hosts asks of these shortfalls, less what they have already.
double gap_to_blame(const SlownessSearch& search, const std::vector<double>& shortfalls, bool top) {
  if (shortfalls.size() < 2) return unseen;
  double limit = search.host_limit(shortfalls.size(), top);
  if (const auto tolerance = search.tolerance(); tolerance && shortfalls.size() >= 3)
    limit = std::min(limit, std::max(*tolerance, search.beyond_noise(shortfalls.size(), top)));
  return std::max(limit - median(shortfalls),
                  limit / 2 - order_statistic(shortfalls, 0.999 - thresholds.host.least_bad_share));
}

double gap_of_pair(const SlownessSearch& search, const Edge& edge) {
  return search.pair_limit(edge.top) - edge.shortfall();
}

}  // namespace

void add_blind_spots(const SlownessSearch& search, double pair_floor, BlindSpots& spots) {
  const Graph& graph = search.graph;
  const auto name_of_node = [&](Node node) {
    return search.diagnosis.matrix.endpoints[graph.endpoints[node]];
  };
  BlindSpots own;
  for (Node node = 0; node < graph.size(); ++node) {
    for (const Direction direction : {Direction::send, Direction::receive}) {
      std::vector<double> top;
      std::vector<double> all;
      double as_pair = unseen;
      for (const EdgeIndex i : graph.edges_of(node, direction)) {
        const Edge& edge = graph.edges[i];
        if (edge.blamed) continue;
        all.push_back(edge.shortfall());
        if (edge.top) top.push_back(edge.shortfall());
        as_pair = std::min(as_pair, gap_of_pair(search, edge));
      }
      if (all.empty()) continue;
      const double gap =
          std::min(gap_to_blame(search, top, true), gap_to_blame(search, all, false));
      BlindSpot& spot = own.endpoints.emplace_back(BlindSpot{gap == unseen ? as_pair : gap});
      (direction == Direction::send ? spot.src : spot.dst) = name_of_node(node);
    }
  }
  own.pairs.reserve(graph.edges.size());
  for (const Edge& edge : graph.edges) {
    const auto [src, dst] = search.diagnosis.matrix.pair_of(*edge.link);
    if (!edge.blamed)
      own.pairs.push_back(
          {std::max(gap_of_pair(search, edge), pair_floor - edge.shortfall()), src, dst});
  }
  // Two endpoints have only each other to go by, so one that is slow both ways is not seen.
  if (graph.size() > 2) keep_hardest(std::move(own.endpoints), spots.endpoints);
  if (graph.size() > 2 || !graph.mirrored) keep_hardest(std::move(own.pairs), spots.pairs);
}

}  // namespace commgauge
