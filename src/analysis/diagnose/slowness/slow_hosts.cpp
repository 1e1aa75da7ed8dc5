// Hosts and rails that are slow to nearly all of their peers.
#include <algorithm>
#include <set>

#include "analysis/diagnose/slowness/search.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

struct Slowness {
  double shortfall = 0;
  std::vector<EdgeIndex> edges;  // those that show it
  std::size_t cleared = 0;       // those that showed it until they were measured again
  std::size_t repeats = 0;
  std::size_t good_repeats = 0;
  bool by_top = false;
  std::array<std::vector<double>, 2> shortfalls;  // in the top tier, and in all
  std::size_t left_out = 0;                       // of all
};

Direction opposite(Direction direction) {
  return direction == Direction::send ? Direction::receive : Direction::send;
}

// The ends that look slow, each with its direction.
using Accused = std::set<std::pair<Node, Direction>>;

void count_repeats(const SlownessSearch& search, Slowness& slowness) {
  const Graph& graph = search.graph;
  for (const EdgeIndex i : slowness.edges) {
    const Edge& edge = graph.edges[i];
    for (const double figure : search.diagnosis.matrix.repeats(*edge.link, graph.metric)) {
      ++slowness.repeats;
      const double shortfall = edge.expected - graph.speed_of(figure);
      const bool good = shortfall < slowness.shortfall / 4 &&
                        shortfall < slowness.shortfall - search.pair_limit(edge.top);
      slowness.good_repeats += good ? 1 : 0;
    }
  }
}

// A slow host that could not be placed may have met its own leaf, and looks sound there. So its
// other pairs decide, if there are enough with hosts that are not slow themselves.
std::vector<double> far_shortfalls(const SlownessSearch& search, Node node, Direction direction) {
  const Graph& graph = search.graph;
  std::vector<double> slow;
  std::size_t peers = 0;
  for (const EdgeIndex i : graph.edges_of(node, direction)) {
    const Edge& edge = graph.edges[i];
    const Node other = direction == Direction::send ? edge.dst : edge.src;
    if (edge.blamed || search.baseline.floors[other] < search.baseline.lowest - graph.limits.host)
      continue;
    ++peers;
    if (edge.shortfall() > graph.limits.host) slow.push_back(edge.shortfall());
  }
  return slow.size() >= 3 && 4 * slow.size() >= peers ? slow : std::vector<double>();
}

// A host's limit need not show on edges that a slower uplink limits anyway. So either its edges in
// the top tier are slow, or all are and the top tier agrees.
std::optional<Slowness> test(const SlownessSearch& search, Node node, Direction direction,
                             double leniency) {
  const Graph& graph = search.graph;
  std::vector<double> top;
  std::vector<double> all;
  for (const EdgeIndex i : graph.edges_of(node, direction)) {
    const Edge& edge = graph.edges[i];
    if (edge.blamed) continue;
    all.push_back(edge.shortfall());
    if (edge.top) top.push_back(edge.shortfall());
  }
  const auto holds = [&](const std::vector<double>& shortfalls, bool top_tier) {
    if (shortfalls.size() < 2) return false;
    const double limit = leniency * search.host_limit(shortfalls.size(), top_tier);
    const auto slow = std::ranges::count_if(shortfalls, [&](double s) { return s > limit / 2; });
    return static_cast<double>(slow) >=
               thresholds.host.least_bad_share * static_cast<double>(shortfalls.size()) &&
           median(shortfalls) > limit;
  };
  // Among gaps, a node that is only as slow to its group as the next tier is was grouped wrongly.
  const Switches& switches = search.switches;
  const Baseline& baseline = search.baseline;
  const bool has_gaps = switches.sparse && switches.count() > 2;
  const double next_tier =
      baseline.top - baseline.in_pod.value_or(baseline.across.value_or(baseline.top));
  const bool is_misplaced = has_gaps && !switches.given && !top.empty() &&
                            ((switches.sound[node] && !switches.guessed[node]) ||
                             std::abs(median(top) - next_tier) < graph.limits.host / 2);
  const bool by_top = !is_misplaced && holds(top, true);
  const std::size_t peers = all.size();
  bool is_slow = by_top || (holds(all, false) && (top.empty() || median(top) > median(all) / 2));
  if (!is_slow && has_gaps && switches.guessed[node] && top.empty()) {
    all = far_shortfalls(search, node, direction);
    is_slow = holds(all, false);
  }
  if (!is_slow) return std::nullopt;
  Slowness slowness{.shortfall = median(by_top ? top : all),
                    .by_top = by_top,
                    .shortfalls = {top, all},
                    .left_out = peers - all.size()};
  for (const EdgeIndex i : graph.edges_of(node, direction)) {
    const Edge& edge = graph.edges[i];
    if (edge.blamed) continue;
    if (edge.shortfall() > slowness.shortfall / 2) {
      slowness.edges.push_back(i);
    } else if (edge.expected - edge.first > slowness.shortfall / 2) {
      ++slowness.cleared;
    }
  }
  count_repeats(search, slowness);
  return slowness;
}

// Whether the edges that were fine when measured again outnumber those that were still slow.
bool is_refuted(const SlownessSearch& search, const Slowness& slowness) {
  const auto still_slow = std::ranges::count_if(slowness.edges, [&](EdgeIndex i) {
    return search.graph.reading(search.graph.edges[i]).rechecks > 0;
  });
  return slowness.cleared >= 2 && slowness.cleared > static_cast<std::size_t>(still_slow);
}

// The shortfalls of the edges whose other end is not accused, and so cannot be their cause.
std::vector<double> witnesses(const SlownessSearch& search, Node node, Direction direction,
                              const Slowness& slowness, const Accused& accused) {
  std::vector<double> shortfalls;
  for (const EdgeIndex i : search.graph.edges_of(node, direction)) {
    const Edge& edge = search.graph.edges[i];
    const Node other = direction == Direction::send ? edge.dst : edge.src;
    if (!edge.blamed && (edge.top || !slowness.by_top) &&
        !accused.contains({other, opposite(direction)}))
      shortfalls.push_back(edge.shortfall());
  }
  return shortfalls;
}

bool has_alibi(const SlownessSearch& search, Node node, Direction direction,
               const Slowness& slowness, const Accused& accused) {
  const std::vector<double> shortfalls = witnesses(search, node, direction, slowness, accused);
  return !shortfalls.empty() && slowness.left_out == 0 &&
         median(shortfalls) < slowness.shortfall / 4;
}

// The shortfalls of the edges that no accused end touches, in order: in the top tier, and in all.
using Bystanders = std::array<std::vector<double>, 2>;

void add_bystanders(const Graph& graph, const Accused& accused, Bystanders& shortfalls) {
  std::vector<bool> is_accused(graph.size());
  for (const auto& end : accused) is_accused[end.first] = true;
  for (const Edge& edge : graph.edges) {
    if (edge.blamed || is_accused[edge.src] || is_accused[edge.dst]) continue;
    if (edge.top) shortfalls[0].push_back(edge.shortfall());
    shortfalls[1].push_back(edge.shortfall());
  }
}

// Where slow pairs are common, a few meet in one host by chance.
double chance_of(const SlownessSearch& search, const Slowness& slowness,
                 const Bystanders& bystanders) {
  const auto ran_alone = [&](EdgeIndex i) {
    return search.graph.reading(search.graph.edges[i]).rechecks_alone > 0;
  };
  if (std::ranges::any_of(slowness.edges, ran_alone)) return 0;
  double chance = 1;
  for (std::size_t tier = 0; tier < 2; ++tier) {
    std::vector<double> own = slowness.shortfalls.at(tier);
    if (own.size() < 2) continue;
    std::ranges::sort(own, std::greater());
    const std::size_t left_out = tier == 0 ? 0 : slowness.left_out;
    const auto bad = left_out > 0
                         ? own.size()
                         : static_cast<std::size_t>(std::ceil(thresholds.host.least_bad_share *
                                                              static_cast<double>(own.size())));
    if (own[bad - 1] < search.graph.limits.host / 2) continue;
    const std::vector<double>& others = bystanders.at(tier);
    const auto as_bad =
        others.end() -
        std::ranges::lower_bound(others, std::min(own[bad - 1], slowness.shortfall * 0.8));
    // Few pairs lie in the top tier, so the rest must be quiet too for it to count as quiet.
    const auto anywhere =
        bystanders[1].end() - std::ranges::lower_bound(bystanders[1], own[bad - 1]);
    if (as_bad < 3 && anywhere < 12) return 0;
    chance = std::min(chance, chance_of_at_least(bad, own.size() + left_out,
                                                 (static_cast<double>(as_bad) + 1) /
                                                     (static_cast<double>(others.size()) + 1)));
  }
  return chance;
}

void examine(const SlownessSearch& search, Node node, Direction first, const Accused& accused,
             const Bystanders& bystanders) {
  Graph& graph = search.graph;
  const Direction second = opposite(first);
  std::array found{test(search, node, first, 1),
                   test(search, node, second, thresholds.host.second_direction)};
  for (auto& slowness : found) {
    if (slowness && is_refuted(search, *slowness)) slowness.reset();
  }
  if (!found[0]) return;
  if (found[1] && (has_alibi(search, node, second, *found[1], accused) ||
                   // Its peers may be the slow ones, unless it was accused in this direction too.
                   (witnesses(search, node, second, *found[1], accused).empty() &&
                    !accused.contains({node, second})))) {
    found[1].reset();
  }

  const double chance =
      chance_of(search, *found[0], bystanders) *
      (found[1] && !graph.mirrored ? chance_of(search, *found[1], bystanders) : 1);
  const auto ends = static_cast<double>(2 * search.diagnosis.matrix.endpoints.size());
  if (chance * ends > thresholds.chance.slow_host) return;

  std::vector<EdgeIndex> edges;
  bool remeasured = true;
  std::size_t repeats = 0;
  std::size_t good_repeats = 0;
  for (const auto& slowness : found) {
    if (!slowness) continue;
    edges.insert(edges.end(), slowness->edges.begin(), slowness->edges.end());
    remeasured = search.confirm(slowness->edges) && remeasured;
    repeats += slowness->repeats;
    good_repeats += slowness->good_repeats;
  }
  Fault& fault = search.diagnosis.blame(
      FindingKind::host, {graph.endpoints[node]}, found[1] ? Direction::both : first,
      5 * good_repeats >= repeats ? Symptom::intermittent : search.slowness(),
      graph.links_of(edges));
  search.weigh(fault, edges);
  fault.remeasured = remeasured;
  if (search.switches.stray[node] && !graph.local) {
    fault.alternative = alternative::HostAloneOnSwitch{};
  } else if (witnesses(search, node, first, *found[0], accused).empty()) {
    fault.alternative = alternative::SlowPeers{};
  } else if (graph.size() == 3 && found[1]) {
    fault.alternative = alternative::FastOtherPair{};
  }

  for (const auto& [slowness, direction] : {std::pair{&found[0], first}, {&found[1], second}}) {
    if (!*slowness) continue;
    for (const EdgeIndex i : graph.edges_of(node, direction)) {
      graph.edges[i].expected -= (*slowness)->shortfall;
      graph.edges[i].blamed = true;
    }
  }
}

struct Accusations {
  Accused accused;
  std::vector<std::tuple<bool, double, Node, Direction>> order;
};

// The worst and best witnessed come first, because each takes its edges out of the evidence against
// its peers.
Accusations accuse(const SlownessSearch& search) {
  std::map<std::pair<Node, Direction>, Slowness> slow;
  Accused accused;
  for (Node node = 0; node < search.graph.size(); ++node) {
    for (const Direction direction : {Direction::send, Direction::receive}) {
      auto slowness = test(search, node, direction, 1);
      if (!slowness) continue;
      slow[{node, direction}] = std::move(*slowness);
      accused.emplace(node, direction);
    }
  }
  std::erase_if(slow, [&](const auto& entry) {
    return has_alibi(search, entry.first.first, entry.first.second, entry.second, accused);
  });
  std::erase_if(accused, [&](const auto& end) { return !slow.contains(end); });

  std::vector<std::tuple<bool, double, Node, Direction>> order;
  for (const auto& [end, slowness] : slow) {
    order.emplace_back(witnesses(search, end.first, end.second, slowness, accused).empty(),
                       -slowness.shortfall * static_cast<double>(slowness.edges.size()), end.first,
                       end.second);
  }
  std::ranges::sort(order);
  return {std::move(accused), std::move(order)};
}

}  // namespace

void find_slow_hosts(const std::vector<SlownessSearch>& rails) {
  std::vector<Accusations> all;
  std::ranges::transform(rails, std::back_inserter(all), accuse);
  if (std::ranges::all_of(all, [](const Accusations& one) { return one.order.empty(); })) return;
  Bystanders bystanders;
  for (std::size_t i = 0; i < rails.size(); ++i)
    add_bystanders(rails[i].graph, all[i].accused, bystanders);
  for (std::vector<double>& some : bystanders) std::ranges::sort(some);
  for (std::size_t i = 0; i < rails.size(); ++i) {
    for (const auto& [unwitnessed, weight, node, direction] : all[i].order)
      examine(rails[i], node, direction, all[i].accused, bystanders);
  }
}

}  // namespace commgauge
