// Switches that slow all of their ports alike, between their own hosts too.
#include <algorithm>

#include "analysis/diagnose/slowness/search.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

class LeafExamination {
 public:
  LeafExamination(const SlownessSearch& search, const Switches& leaves, std::size_t id)
      : search_(search), graph_(search.graph), leaves_(leaves) {
    std::ranges::copy_if(leaves.members[id], std::back_inserter(nodes_),
                         [&](Node node) { return !leaves.unsure[node]; });
  }

  void run() {
    if (nodes_.size() < 3 || !is_slow_inside()) return;
    const auto sending = loss_outside(Direction::send);
    const auto receiving = loss_outside(Direction::receive);
    if (!sending || !receiving || may_be_a_pod()) return;
    const double limit = search_.graph.limits.host / 2;
    std::vector<EdgeIndex> all = inside_;
    all.insert(all.end(), outside_.begin(), outside_.end());
    std::vector<EdgeIndex> evidence;
    std::ranges::copy_if(all, std::back_inserter(evidence),
                         [&](EdgeIndex i) { return graph_.edges[i].shortfall() > limit; });
    const auto [better, worse] = std::minmax(*sending, *receiving);
    const bool is_one_way = worse > 2 * limit && better < worse / 4;
    Fault& fault = search_.diagnosis.blame(
        FindingKind::group, search_.endpoints_of(nodes_),
        is_one_way ? direction_of(*sending > better, *receiving > better) : Direction::both,
        search_.slowness(), graph_.links_of(evidence));
    search_.weigh(fault, evidence);
    fault.reach = std::max(fault.reach, static_cast<double>(evidence.size()) / 4);
    fault.remeasured = search_.confirm(inside_);
    fault.is_whole_switch = true;
    search_.explain(all);
  }

 private:
  bool is_slow_inside() {
    std::vector<double> shortfalls;
    std::size_t cleared = 0;
    for (const Node node : nodes_) {
      for (const EdgeIndex i : graph_.sent[node]) {
        const Edge& edge = graph_.edges[i];
        if (edge.blamed || !leaves_.joins(edge) || leaves_.unsure[edge.dst]) continue;
        inside_.push_back(i);
        shortfalls.push_back(edge.shortfall());
        if (edge.best - edge.first > graph_.limits.host) ++cleared;
      }
    }
    // Pairs that all have one end in common show only that end.
    const auto is_in_all = [&](Node node) {
      return std::ranges::all_of(inside_, [&](EdgeIndex i) {
        return graph_.edges[i].src == node || graph_.edges[i].dst == node;
      });
    };
    if (cleared >= 2 || std::ranges::any_of(nodes_, is_in_all)) return false;
    const double limit = search_.host_limit(shortfalls.size(), true);
    const double usual = median(shortfalls);
    const double spread = order_statistic(shortfalls, 0.75) - order_statistic(shortfalls, 0.25);
    return usual > limit && order_statistic(shortfalls, 0.1) > std::max(limit, usual) / 2 &&
           spread < limit;
  }

  // Among gaps, the hosts of a far pod look like a slow leaf, but reach the rest at a usual level.
  [[nodiscard]] bool may_be_a_pod() const {
    if (!leaves_.sparse || !leaves_.names.empty()) return false;
    std::vector<double> speeds;
    speeds.reserve(outside_.size());
    for (const EdgeIndex i : outside_) speeds.push_back(graph_.edges[i].first);
    return order_statistic(speeds, 0.25) > search_.baseline.lowest - graph_.limits.host;
  }

  // What its hosts lose to the rest of the fabric, unless they differ in that.
  std::optional<double> loss_outside(Direction direction) {
    std::vector<double> losses;
    for (const Node node : nodes_) {
      std::vector<double> shortfalls;
      for (const EdgeIndex i : graph_.edges_of(node, direction)) {
        const Edge& edge = graph_.edges[i];
        if (edge.blamed || leaves_.joins(edge)) continue;
        outside_.push_back(i);
        shortfalls.push_back(edge.shortfall());
      }
      // Among gaps, the nearer tiers may be unknown, and pairs in them look better than they are.
      if (!shortfalls.empty())
        losses.push_back(leaves_.sparse ? order_statistic(shortfalls, 0.65)
                                        : middle_mean(shortfalls));
    }
    if (losses.empty()) return std::nullopt;
    const double usual = median(losses);
    const double spread = std::max(graph_.limits.host, usual / 2);
    const auto is_alike = [&](double loss) { return std::abs(loss - usual) < spread; };
    return std::ranges::all_of(losses, is_alike) ? std::optional(usual) : std::nullopt;
  }

  const SlownessSearch& search_;
  const Graph& graph_;
  const Switches& leaves_;
  std::vector<Node> nodes_;
  std::vector<EdgeIndex> inside_;
  std::vector<EdgeIndex> outside_;
};

}  // namespace

void find_slow_leaves(const SlownessSearch& search, const Switches& leaves) {
  if (search.graph.local || leaves.count() < 2) return;
  for (std::size_t id = 0; id < leaves.count(); ++id) LeafExamination(search, leaves, id).run();
}

}  // namespace commgauge
