// Leaves whose way to the others is slow: all of it, or one uplink of several.
#include <numeric>

#include "analysis/diagnose/model/model.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// Leaves of about one size load their uplinks alike.
constexpr double like_sizes = 1.3;

using Leaves = std::vector<std::uint32_t>;
using Bands = std::pair<std::size_t, std::size_t>;

struct OddBands {
  Bands bands;
  double chance = 0;
  bool is_busy = false;  // the other leaves' flows meet
};

class UplinkBlame {
 public:
  explicit UplinkBlame(FabricModel& model)
      : model_(model),
        flows_(model.flows),
        layout_(model.layout),
        crossing_(layout_.members.size()) {
    std::vector<double> levels;
    for (const PartLayout& part : layout_.parts) {
      if (part.leaves.size() < 2) continue;
      leaves_.insert(leaves_.end(), part.leaves.begin(), part.leaves.end());
      levels.push_back(part.level(Distance::same_pod));
    }
    had_company_ = std::ranges::any_of(flows_.all, [](const Flow& flow) {
      return flow.was_crowded || flow.company != OtherTraffic::none;
    });
    if (!levels.empty()) usual_level_ = order_statistic(levels, 0.5);
  }

  void run() {
    if (leaves_.size() < 3) return;
    blame_slow_leaves(Capacities(flows_, uplink_problem()));
    if (flows_.metric == Metric::bandwidth) find_one_of_several();
  }

 private:
  void blame_slow_leaves(const Capacities& uplinks) {
    Leaves sound;
    std::ranges::copy_if(leaves_, std::back_inserter(sound),
                         [&](auto leaf) { return !uplinks[leaf].is_fault; });
    // Where many leaves are slow, the few others are the odd ones.
    const bool has_like = 3 * (sound.size() + 1) >= 2 * leaves_.size() || !knows_size(leaves_[0]);
    Leaves plainest_first = leaves_;
    std::ranges::stable_sort(plainest_first, std::greater(),
                             [&](auto leaf) { return uplinks[leaf].plainest().gain; });
    for (const std::uint32_t leaf : plainest_first) {
      const PortFit& fit = uplinks[leaf];
      if (!has_like || !fit.is_fault || !fit.pays_its_price || layout_.members[leaf].size() < 2)
        continue;
      // Beside another fault, a leaf that reads a usual speed may only have lost its best peers.
      if (is_disturbed(leaf) && uplinks.share_near(fit.plainest().ceiling.speed) > 0.1) continue;
      if (is_slower_than_its_like(leaf, fit, sound)) blame_all_of(leaf, fit);
    }
  }

  // What flows between leaves reach on its rail, or on most rails if that is less.
  [[nodiscard]] double level_at(Node node) const {
    return std::min(model_.layout_of(node).level(Distance::same_pod), usual_level_);
  }

  // Against that level.
  [[nodiscard]] double speed_of(FlowIndex i) const {
    return flows_.all[i].first - level_at(flows_.all[i].src);
  }

  // A leaf is one port, and so is a node that lies on none.
  PortProblem uplink_problem() {
    const std::size_t leaves = layout_.members.size();
    PortProblem problem{.ports = leaves + flows_.node_count(),
                        .limit = flows_.limits.uplink,
                        .least_loss = flows_.limits.uplink};
    std::vector<bool> is_own_fault;
    for (Node node = 0; node < flows_.node_count(); ++node) {
      const std::uint32_t leaf = layout_.leaf_of[node];
      problem.port_of.push_back(leaf == FabricLayout::none ? static_cast<PortIndex>(leaves + node)
                                                           : leaf);
      const auto has_neighbour = [&](const Side& side) {
        return side.is_slow && std::ranges::any_of(side.flows, [&](FlowIndex i) {
                 return layout_.joins(flows_.all[i]);
               });
      };
      is_own_fault.push_back(model_.nics[node].is_far_off &&
                             (leaf == FabricLayout::none ||
                              std::ranges::any_of(model_.nics[node].sides, has_neighbour)));
    }
    problem.speeds.reserve(flows_.all.size());
    for (FlowIndex i = 0; i < flows_.all.size(); ++i) {
      const Flow& flow = flows_.all[i];
      const PartLayout& part = model_.layout_of(flow.src);
      const bool counts = part.leaves.size() >= 2 && !layout_.joins(flow) &&
                          !is_own_fault[flow.src] && !is_own_fault[flow.dst];
      problem.speeds.push_back(static_cast<float>(speed_of(i)));
      problem.kinds.push_back(counts ? FlowKind::usual : FlowKind::left_out);
      for (const Node end : {flow.src, flow.dst}) {
        if (counts && layout_.leaf_of[end] != FabricLayout::none)
          crossing_[layout_.leaf_of[end]].push_back(i);
      }
    }
    return problem;
  }

  // Whether its rail has another fault that moves much traffic.
  [[nodiscard]] bool is_disturbed(std::uint32_t leaf) const {
    const std::uint32_t part = flows_.part_of[layout_.members[leaf][0]];
    const auto is_slow_elsewhere = [&](Node node) {
      return layout_.leaf_of[node] != leaf && model_.nics[node].is_far_off;
    };
    return blamed_parts_.contains(part) ||
           std::ranges::count_if(flows_.parts[part].nodes, is_slow_elsewhere) >=
               std::ptrdiff_t(parameters.fabric.smallest_unknown_leaf);
  }

  [[nodiscard]] double size_of(std::uint32_t leaf) const {
    return static_cast<double>(layout_.members[leaf].size());
  }
  [[nodiscard]] bool touches(FlowIndex i, std::uint32_t leaf) const {
    return layout_.leaf_of[flows_.all[i].src] == leaf || layout_.leaf_of[flows_.all[i].dst] == leaf;
  }
  [[nodiscard]] bool knows_size(std::uint32_t leaf) const {
    const Node node = layout_.members[leaf][0];
    return !layout_.names[leaf].empty() || flows_.parts[flows_.part_of[node]].is_whole;
  }
  [[nodiscard]] double mean_speed(const FlowIndices& indices) const {
    double sum = 0;
    for (const FlowIndex i : indices) sum += speed_of(i);
    return sum / static_cast<double>(std::max<std::size_t>(indices.size(), 1));
  }

  // More hosts behind the same uplinks get less each, when they all send.
  [[nodiscard]] bool is_slower_than_its_like(std::uint32_t leaf, const PortFit& fit,
                                             const Leaves& sound) const {
    const Side& side = fit.plainest();
    const PartLayout& part = model_.layout_of(layout_.members[leaf][0]);
    const double far = part.level(Distance::other_pod) - level_at(layout_.members[leaf][0]);
    if (part.pods > 0 && !side.is_scaled &&
        std::abs(side.ceiling.speed - far) < flows_.level_width() / 2)
      return false;  // alone in its pod
    const bool ran_alone = std::ranges::none_of(side.flows, [&](FlowIndex i) {
      return flows_.all[i].was_crowded || flows_.all[i].company != OtherTraffic::none;
    });
    const bool is_steady =
        ran_alone || part.fastest_across < part.level(Distance::same_pod) + flows_.level_width();
    std::vector<double> expected;
    for (const std::uint32_t other : sound) {
      if (crossing_[other].empty()) continue;
      const double excuse = ran_alone || !knows_size(leaf)
                                ? 0
                                : std::max(std::log(size_of(leaf) / size_of(other)), 0.0);
      FlowIndices apart = crossing_[other];
      std::erase_if(apart, [&](FlowIndex i) { return touches(i, leaf); });
      if (!apart.empty()) expected.push_back(mean_speed(apart) - excuse);
    }
    return !expected.empty() &&
           mean_speed(side.flows) < median(expected) - flows_.limits.uplink * (is_steady ? 0.5 : 1);
  }

  Fault& blame(std::uint32_t leaf, Direction direction, const FlowIndices& evidence,
               double measured, double expected) {
    const double level = level_at(layout_.members[leaf][0]);
    Fault& fault = model_.blame(FindingKind::group, layout_.members[leaf], direction, evidence,
                                level + measured, level + expected);
    fault.remeasured = model_.confirm(evidence);
    blamed_parts_.insert(flows_.part_of[layout_.members[leaf][0]]);
    for (const FlowIndex i : flows_.parts[flows_.part_of[layout_.members[leaf][0]]].flows) {
      if (touches(i, leaf) && !layout_.joins(flows_.all[i])) model_.explained[i] = true;
    }
    const auto has_recovered = [&](FlowIndex i) {
      return flows_.all[i].best > level + (measured + expected) / 2 && flows_.all[i].retests > 0;
    };
    if (std::ranges::any_of(evidence, has_recovered)) {
      fault.alternative = alternative::UplinkCapacity{};
      fault.remeasured = false;
    }
    return fault;
  }

  void blame_all_of(std::uint32_t leaf, const PortFit& fit) {
    const Side& worst = fit.plainest();
    const Nodes& members = layout_.members[leaf];
    const double level = level_at(members[0]) + worst.ceiling.speed;
    // Those that never met a neighbour seemed slow themselves. One that is slower still, is.
    Nodes behind;
    std::ranges::copy_if(members, std::back_inserter(behind), [&](Node node) {
      const PortFit& nic = model_.nics[node];
      return !nic.is_fault ||
             (!model_.is_slow_inside_its_leaf(node) &&
              (nic.plainest().ceiling.speed > level - flows_.level_width() ||
               model_.nics.share_near(nic.plainest().ceiling.speed - level) > 0.05));
    });
    if (2 * behind.size() <= members.size()) return;
    for (const Node node : behind) model_.is_blamed[node] = true;
    FlowIndices evidence;
    for (const Side& side : fit.sides) {
      if (side.is_slow) evidence.insert(evidence.end(), side.flows.begin(), side.flows.end());
    }
    const Direction direction =
        direction_of(fit.sides[0].is_slow, fit.sides[1].is_slow || !flows_.directed);
    blame(leaf, direction, evidence, worst.ceiling.speed, worst.ceiling.speed + worst.loss);
  }

  // One slow uplink holds a share of its leaf's flows at one speed, which the other leaves hardly
  // ever read. The schedule may make flows meet on one leaf alone. Two that meet read half, or more
  // if something else than the uplink takes part of their time. Where two meet on other leaves,
  // three may meet on this one. Such a speed tells only if most flows read it.
  void find_one_of_several() {
    if (flows_.level_width() > flows_.limits.pair) return;
    const double width = flows_.level_width();
    const auto band_of = [&](FlowIndex i) {
      return static_cast<std::size_t>(std::clamp<double>(-speed_of(i), 0, -slowest_speed) / width);
    };
    const auto is_open = [&](FlowIndex i) {
      return !model_.explained[i] && !model_.nics[flows_.all[i].src].is_far_off &&
             !model_.nics[flows_.all[i].dst].is_far_off;
    };
    const auto bands = static_cast<std::size_t>(-slowest_speed / width) + 3;
    for (FlowIndices& indices : crossing_) std::erase_if(indices, std::not_fn(is_open));
    std::vector<std::vector<std::size_t>> counts(crossing_.size(), std::vector<std::size_t>(bands));
    for (const std::uint32_t leaf : leaves_) {
      for (const FlowIndex i : crossing_[leaf]) ++counts[leaf][band_of(i)];
    }
    std::vector<std::pair<OddBands, std::uint32_t>> found;
    for (const std::uint32_t leaf : leaves_) {
      if (!knows_size(leaf) || crossing_[leaf].empty()) continue;
      std::vector<bool> is_like(crossing_.size());
      std::vector<std::size_t> others(bands);
      for (const std::uint32_t other : leaves_) {
        is_like[other] = other != leaf && size_of(other) * like_sizes > size_of(leaf);
        if (is_like[other])
          std::ranges::transform(others, counts[other], others.begin(), std::plus());
      }
      for (const FlowIndex i : crossing_[leaf]) {
        for (const Node end : {flows_.all[i].src, flows_.all[i].dst}) {
          if (layout_.leaf_of[end] != FabricLayout::none && is_like[layout_.leaf_of[end]])
            --others[band_of(i)];
        }
      }
      if (const auto odd = odd_bands(counts[leaf], others, level_at(layout_.members[leaf][0])))
        found.emplace_back(*odd, leaf);
    }
    std::ranges::stable_sort(found, {}, [](const auto& one) { return one.first.chance; });
    for (const auto& [odd, leaf] : found) {
      const auto is_slow = [&](Node node) { return model_.nics[node].is_far_off; };
      // A slow NIC leaves more to the flows beside it, in proportions that no other leaf reads.
      if (odd.is_busy &&
          (is_disturbed(leaf) || std::ranges::any_of(layout_.members[leaf], is_slow)))
        continue;
      FlowIndices evidence = crossing_[leaf];
      std::erase_if(evidence, [&, bands = odd.bands](FlowIndex i) {
        return model_.explained[i] || band_of(i) < bands.first || band_of(i) > bands.second;
      });
      if (!evidence.empty()) blame_one_of(leaf, evidence);
    }
  }

  // The first and last band of a range of speeds that many of a leaf's flows read, and the others'
  // hardly ever: one level, or all below some speed. Schedules and sizes make leaves differ a lot
  // within the speeds that all read.
  [[nodiscard]] std::optional<OddBands> odd_bands(const std::vector<std::size_t>& own,
                                                  const std::vector<std::size_t>& others,
                                                  double level) const {
    constexpr double plainly_more = 10;
    constexpr double least_share = 0.02;  // one way of one uplink in 25
    const double width = flows_.level_width();
    const auto share_in = [](const std::vector<std::size_t>& counts, Bands bands) {
      const auto some = std::span(counts).subspan(bands.first, bands.second + 1 - bands.first);
      return static_cast<double>(std::reduce(some.begin(), some.end())) /
             std::max(static_cast<double>(std::reduce(counts.begin(), counts.end())), 1.0);
    };
    const auto tries = static_cast<double>(std::reduce(own.begin(), own.end()));
    const auto other_tries = static_cast<double>(std::reduce(others.begin(), others.end()));
    const bool is_busy = share_in(others, {0, 1}) < 0.9 || level < -flows_.limits.pair;
    const auto mean_band = [](const std::vector<std::size_t>& counts, double total) {
      double sum = 0;
      for (std::size_t band = 0; band < counts.size(); ++band)
        sum += static_cast<double>(band * counts[band]);
      return sum / total;
    };
    if (other_tries == 0 || mean_band(own, tries) <= mean_band(others, other_tries))
      return std::nullopt;
    std::optional<OddBands> oddest;
    double least_chance = parameters.chance.port / static_cast<double>(leaves_.size());
    for (auto band = static_cast<std::size_t>(flows_.limits.pair / width); band + 2 < own.size();
         ++band) {
      const double depth = static_cast<double>(band + 1) * width;
      if (own[band] == 0) continue;
      for (const Bands& bands : {Bands{band, band + 1}, Bands{band, own.size() - 1}}) {
        const double share = share_in(own, bands);
        // The others must not read a little faster, either: a few more hosts would explain that.
        const double usual =
            share_in(others, {is_busy ? band - 1 : band, bands.second}) + 1 / other_tries;
        const bool may_have_met = had_company_ && depth < std::log(is_busy ? 3 : 2) + 1.5 * width;
        const bool came_down = share_in(own, {0, band - 1}) < share_in(others, {0, band - 1});
        if (share < std::max(plainly_more * usual, least_share) || !came_down ||
            (may_have_met && share < 0.75))
          continue;
        // Flows that meet are slow together, and count as one.
        const double together = is_busy ? std::min(std::exp(depth - level), 4.0) : 1;
        const double chance = chance_of_at_least(static_cast<std::size_t>(share * tries / together),
                                                 static_cast<std::size_t>(tries / together), usual);
        if (chance < least_chance)
          std::tie(oddest, least_chance) = std::pair{OddBands{bands, chance, is_busy}, chance};
      }
    }
    return oddest;
  }

  void blame_one_of(std::uint32_t leaf, const FlowIndices& evidence) {
    std::size_t sent = 0;
    std::map<std::uint32_t, std::size_t> by_far_leaf;
    for (const FlowIndex i : evidence) {
      const Flow& flow = flows_.all[i];
      const bool sends = layout_.leaf_of[flow.src] == leaf;
      sent += sends ? 1 : 0;
      ++by_far_leaf[layout_.leaf_of[sends ? flow.dst : flow.src]];
    }
    // Slow flows that all go to one other leaf are as much that one's.
    if (std::ranges::any_of(by_far_leaf,
                            [&](const auto& far) { return 10 * far.second > 8 * evidence.size(); }))
      return;
    const Direction direction =
        flows_.both_ways ? direction_of(8 * sent > evidence.size(), 8 * sent < 7 * evidence.size())
                         : Direction::both;
    Fault& fault = blame(leaf, direction, evidence, mean_speed(evidence), 0);
    if (!fault.alternative && 2 * evidence.size() < crossing_[leaf].size())
      fault.alternative = alternative::OneUplinkOfSeveral{};
  }

  FabricModel& model_;
  const Flows& flows_;
  const FabricLayout& layout_;
  Leaves leaves_;
  std::vector<FlowIndices> crossing_;  // by leaf
  std::set<std::uint32_t> blamed_parts_;
  double usual_level_ = 0;
  bool had_company_ = false;
};

}  // namespace

void blame_slow_uplinks(FabricModel& model) {
  if (!model.flows.local) UplinkBlame(model).run();
}

}  // namespace commgauge
