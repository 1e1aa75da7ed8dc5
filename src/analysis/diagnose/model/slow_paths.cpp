// The slow flows that no port explains. Flows that share an uplink slow each other, which is no
// fault. What is slow alone, inside a leaf, or by more than company explains, is a bad path.
#include "analysis/diagnose/faults/culprits.hpp"
#include "analysis/diagnose/model/model.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

// The most flows that are taken to meet on one uplink, where nothing shows that any do.
constexpr double flows_on_an_uplink = 2.6;
constexpr std::size_t enough_confirmed = 48;

class PathBlame {
 public:
  explicit PathBlame(FabricModel& model)
      : model_(model),
        flows_(model.flows),
        limit_(flows_.beyond_noise(
            flows_.limits.pair,
            parameters.noise.pair_deviations * std::max(flows_.noise, flows_.noise_of_repeats),
            parameters.noise.most_for_pair)) {
    paths_.reserve(flows_.all.size());
    for (const PartLayout& part : model.layout.parts) {
      for (const Distance distance :
           {Distance::same_leaf, Distance::same_pod, Distance::other_pod, Distance::unknown})
        gather(part, distance);
    }
  }

  double run() {
    measure_company();
    const std::optional<std::size_t> spine_band = band_of_a_slow_spine();
    std::vector<Expected> steady_ground;
    for (const Path& path : paths_) {
      const Flow& flow = flows_.all[path.flow];
      if (flow.link->has_more_records() && !(is_busy_ && path.may_collide))
        steady_ground.push_back({path.flow, path.expected});
    }
    blame_flapping(model_, steady_ground, limit_);
    std::erase_if(paths_, [&](const Path& path) -> bool { return model_.explained[path.flow]; });
    for (Path& path : paths_) {
      const bool is_spine = spine_band && path.may_collide && band_of(path) - *spine_band < 2;
      path.state = shortfall(path) <= limit_ ? State::good
                   : is_busy_ && path.may_collide && !is_spine && shortfall(path) <= reach_ &&
                           flows_.all[path.flow].company != OtherTraffic::none
                       ? State::collided
                       : State::bad;
    }
    find_choked_sides();
    set_the_tail_aside();
    blame_bad_paths();
    report_collisions();
    const double floor = std::max(limit_, is_busy_ ? reach_ : 0);
    return floor + 2 * flows_.noise - lowest_level_;
  }

 private:
  enum class State : std::uint8_t { good, collided, undecided, bad };

  // There may be millions.
  struct [[gnu::packed]] Path {
    FlowIndex flow = 0;
    float expected = 0;
    bool may_collide = false;
    State state = State::good;
  };

  [[nodiscard]] double shortfall(const Path& path) const {
    return path.expected - flows_.all[path.flow].best;
  }
  [[nodiscard]] double first_shortfall(const Path& path) const {
    return path.expected - flows_.all[path.flow].first;
  }
  [[nodiscard]] std::size_t band_of(const Path& path) const {
    return static_cast<std::size_t>(std::max(first_shortfall(path), 0.0) / flows_.level_width());
  }

  void gather(const PartLayout& part, Distance distance) {
    const FlowIndices& indices = part.at(distance);
    if (indices.empty()) return;
    const double level = part.level(distance);
    const double usual =
        std::min(level, quantile_of(flows_.speeds_of(indices, &Flow::first), 0.15) + flows_.noise);
    // A topology by which most leaves have collisions inside is that of another network.
    std::set<std::uint32_t> with_slow_flows;
    for (const FlowIndex i : distance == Distance::same_leaf ? indices : FlowIndices()) {
      if (flows_.all[i].first < level - limit_)
        with_slow_flows.insert(model_.layout.leaf_of[flows_.all[i].src]);
    }
    const bool is_sheltered =
        distance == Distance::same_leaf && part.is_sure &&
        (with_slow_flows.size() < 2 || 3 * with_slow_flows.size() < 2 * part.leaves.size());
    // Retests show what these paths carry when few flows run.
    Speeds retested;
    for (const FlowIndex i : indices) {
      if (flows_.all[i].retests > 0 && flows_.all[i].was_crowded)
        retested.push_back(flows_.all[i].best);
    }
    const bool can_tell =
        retested.size() >= 6 && !is_sheltered && flows_.metric == Metric::bandwidth;
    const double relieved =
        can_tell ? std::min(top_speed(retested, retested.size() / 3, flows_.noise), 0.0) : level;
    const double expected = relieved > level + limit_ ? relieved : level;
    relief_ = std::max(relief_, expected - level);
    lowest_level_ = std::min(lowest_level_, expected);
    for (const FlowIndex i : indices) {
      const Flow& flow = flows_.all[i];
      if (model_.explained[i]) continue;
      // Distances that could not be learnt do to latency what company does to bandwidth.
      const bool may_collide =
          flows_.metric == Metric::latency
              ? distance == Distance::unknown && !flows_.scheduled
              : !is_sheltered && (flow.was_crowded || flow.company != OtherTraffic::none);
      paths_.push_back({i, static_cast<float>(may_collide ? expected : level), may_collide});
      if (usual - flow.first > std::min(flows_.level_width(), 0.65 * limit_) &&
          level - flow.first <= limit_)
        ++near_misses_;
    }
  }

  // Where two flows meet, three do at times. So collisions reach as deep as slow flows go on
  // without a gap.
  void measure_company() {
    Speeds depths;
    std::size_t known_crowded = 0;
    for (const Path& path : paths_) {
      if (!path.may_collide || first_shortfall(path) <= limit_) continue;
      depths.push_back(static_cast<float>(first_shortfall(path)));
      known_crowded += flows_.all[path.flow].was_crowded ? 1U : 0U;
    }
    std::ranges::sort(depths);
    const bool is_latency = flows_.metric == Metric::latency;
    reach_ = is_latency ? flows_.limits.distance : std::log(flows_on_an_uplink) + relief_;
    std::size_t within = 0;
    for (const double depth : depths) {
      if (depth > reach_) break;
      if (++within > 2 && !is_latency)
        reach_ = std::max(reach_, std::log(2 * std::exp(depth) + 0.5));
    }
    // A collision slows two flows at the least.
    const std::size_t few = known_crowded > 0 ? 1 : parameters.fabric.few_pairs;
    is_busy_ = within > few || (known_crowded > 0 && within > 0 && has_tail(depths.size()));
  }

  [[nodiscard]] bool has_tail(std::size_t slow) const {
    return near_misses_ >= 2 && 8 * near_misses_ >= slow &&
           (700 * near_misses_ >= paths_.size() || slow > parameters.fabric.few_pairs);
  }

  // Collisions grow rarer as they grow deeper. A slow spine piles flows up at its own speed.
  [[nodiscard]] std::optional<std::size_t> band_of_a_slow_spine() const {
    if (!is_busy_ || flows_.metric == Metric::latency) return std::nullopt;
    const double width = flows_.level_width();
    std::vector<double> shares(static_cast<std::size_t>(reach_ / width) + 3);
    double count = 0;
    for (const Path& path : paths_) {
      if (!path.may_collide) continue;
      ++shares[std::min(band_of(path), shares.size() - 1)];
      ++count;
    }
    for (double& share : shares) share /= count;
    const auto near = [&](double flows) {
      const auto band = static_cast<std::size_t>(std::log(flows) / width - 0.5);
      return band + 1 < shares.size() ? shares[band] + shares[band + 1] : 0;
    };
    // Only hashed routes are known to look like this; adaptive ones share in any proportion.
    const double alone = shares[0] + shares[1];
    if (lowest_level_ - relief_ < -width || alone < 0.3 || near(2) < 0.1 || near(1.5) > 0.05)
      return std::nullopt;
    for (std::size_t band = 0; band + 2 < shares.size(); ++band) {
      const double flows = std::exp(static_cast<double>(band + 1) * width);
      const double share = shares[band] + shares[band + 1];
      if (flows < 2.3 || share < 0.04 || share > 0.35 || share * count < 16 ||
          shares[band + 2] > shares[band])
        continue;
      const double whole = std::round(flows);
      const bool is_whole = std::abs(std::log(flows / whole)) < 1.5 * width;
      if (share > (is_whole || flows > 4 ? 1.5 * near(std::ceil(flows - 1.5)) : 0.06) &&
          share > near(std::ceil(flows + 0.5)))
        return band;
    }
    return std::nullopt;
  }

  // With static routes, one cable between switches carries all that a host gets from other leaves.
  // If that is slow, most of those flows lie at a depth which collisions elsewhere seldom reach.
  void find_choked_sides() {
    std::vector<Speeds> depths(2 * flows_.node_count());
    std::vector<std::size_t> counts(depths.size());
    Speeds all;
    const auto sides_of = [&](const Path& path) {
      const Flow& flow = flows_.all[path.flow];
      return std::array<std::size_t, 2>{2 * std::size_t{flow.src}, 2 * std::size_t{flow.dst} + 1};
    };
    for (const Path& path : paths_) {
      if (path.state == State::collided) all.push_back(static_cast<float>(shortfall(path)));
      for (const std::size_t side : sides_of(path)) {
        ++counts[side];
        if (path.state == State::collided) depths[side].push_back(all.back());
      }
    }
    std::ranges::sort(all);
    std::vector<bool> is_choked(depths.size());
    for (std::size_t side = 0; side < depths.size(); ++side) {
      // A collision also slows a flow of some other host.
      is_choked[side] = depths[side].size() >= 3 && 3 * depths[side].size() > 2 * all.size();
      if (is_choked[side] || 5 * depths[side].size() < 3 * counts[side] || counts[side] == 0)
        continue;
      const double depth = quantile_of(depths[side], 0.1) - flows_.level_width() / 2;
      // The schedule may pit one host against another flow in every round.
      if (std::abs(quantile_of(depths[side], 0.5) - std::log(2)) < flows_.level_width()) continue;
      const auto as_deep =
          static_cast<std::size_t>(all.end() - std::ranges::lower_bound(all, depth));
      const double usual =
          (static_cast<double>(as_deep) - 0.9 * static_cast<double>(depths[side].size()) + 1) /
          static_cast<double>(paths_.size());
      is_choked[side] =
          usual < 0.05 && chance_of_at_least(depths[side].size() * 9 / 10, counts[side],
                                             2 * std::max(usual, 0.01)) *
                                  static_cast<double>(depths.size()) <
                              parameters.chance.port;
    }
    for (Path& path : paths_) {
      if (path.state == State::collided &&
          std::ranges::any_of(sides_of(path),
                              [&](std::size_t side) -> bool { return is_choked[side]; }))
        path.state = State::bad;
    }
  }

  // Noise with a heavy tail gives slow pairs of every depth. They are faults only if they are slow
  // again alone, lie far beyond the rest, or are many at one speed.
  void set_the_tail_aside() {
    Speeds depths;
    for (const Path& path : paths_) {
      if (path.state == State::bad) depths.push_back(static_cast<float>(shortfall(path)));
    }
    if (depths.empty() || !has_tail(depths.size())) return;
    const double middle = quantile_of(depths, 0.5);
    const auto alike = static_cast<std::size_t>(std::ranges::count_if(depths, [&](double depth) {
      return std::abs(depth - middle) < 0.75 * flows_.level_width();
    }));
    if (alike > 2 * parameters.fabric.few_pairs && 2 * alike > depths.size() && middle > 2 * limit_)
      return;
    const double far = std::max(limit_, is_busy_ ? reach_ : 0) + std::log(8);
    Links undecided;
    bool is_deep = false;
    for (Path& path : paths_) {
      const Flow& flow = flows_.all[path.flow];
      if (path.state != State::bad || flow.retests_alone > 0 ||
          (shortfall(path) > far && depths.size() <= parameters.fabric.few_pairs))
        continue;
      path.state = State::undecided;
      undecided.push_back(flow.link);
      is_deep |= flows_.metric == Metric::bandwidth && shortfall(path) > std::log(5);
      model_.retest(flow.src, flow.dst, flow.retests);
    }
    if (!undecided.empty())
      model_.diagnosis.leave_untested(
          reason::ScatteredSlowPairs{flows_.metric, model_.diagnosis.pairs_of(undecided), is_deep},
          undecided);
  }

  void blame_bad_paths() {
    if (std::ranges::count(paths_, State::bad, &Path::state) == 0) return;
    Observations observations;
    observations.reserve(paths_.size());
    std::map<const Link*, const Path*> bad;
    for (const Path& path : paths_) {
      const Flow& flow = flows_.all[path.flow];
      if (path.state == State::good) observations.push_back({flow.link});
      if (path.state != State::bad) continue;
      observations.push_back({flow.link, true,
                              static_cast<float>(flows_.figure_of(flow.standard + flow.best)),
                              static_cast<float>(flows_.figure_of(flow.standard + path.expected))});
      bad.emplace(flow.link, &path);
    }
    for (const Culprit& culprit : find_culprits(model_.diagnosis, observations, flows_.directed)) {
      Fault& fault = blame_slow_culprit(model_.diagnosis, culprit, flows_.metric);
      FlowIndices evidence;
      for (const Observation& one : culprit.evidence) evidence.push_back(bad.at(one.link)->flow);
      fault.remeasured = model_.confirm(evidence);
      if (culprit.endpoints.size() <= 2) {
        for (const std::size_t node : culprit.endpoints) model_.is_blamed[node] = true;
      }
      if (culprit.place == Culprit::Place::pair)
        doubt_pair(fault, *bad.at(culprit.evidence[0].link));
      // The NICs' own fit has found it no slower than its paths explain.
      if (culprit.place == Culprit::Place::endpoint && !fault.alternative && !flows_.local)
        fault.alternative = alternative::SharedUplink{};
    }
  }

  void doubt_pair(Fault& fault, const Path& path) const {
    const Flow& flow = flows_.all[path.flow];
    const auto [sender, receiver] = model_.nics.sides_of(flow);
    const SuspectedEnds ends{sender->ceiling.speed < flow.best + limit_ / 2,
                             receiver->ceiling.speed < flow.best + limit_ / 2};
    if (!flows_.both_ways &&
        (ends.src || ends.dst ||
         std::min(sender->flows.size(), receiver->flows.size()) <= (flows_.directed ? 1U : 2U))) {
      fault.alternative = alternative::AnEndOneWay{};
      return;
    }
    const Nodes& nodes = flows_.parts[flows_.part_of[flow.src]].nodes;
    const auto third = std::ranges::find_if(
        nodes, [&](Node node) { return node != flow.src && node != flow.dst; });
    const auto name = [&](Node node) { return flows_.matrix.endpoints[node]; };
    std::vector<NamedPair> pairs;
    if (ends.src) pairs.push_back({name(flow.src), third == nodes.end() ? Label() : name(*third)});
    if (ends.dst) pairs.push_back({third == nodes.end() ? Label() : name(*third), name(flow.dst)});
    suspect_ends(fault, ends, alternative::AnEnd::Test::these_pairs, std::move(pairs));
    if (!sender->is_proven && !receiver->is_proven && nodes.size() > 2 && !flows_.local)
      fault.blames_hosts = false;  // it may be their leaf
    // Where flows share uplinks, a slow path is seldom one pair's alone.
    if (!fault.alternative && is_busy_ && path.may_collide && flow.company == OtherTraffic::none)
      fault.alternative = alternative::SharedUplink{};
    if (fault.alternative || !path.may_collide || flow.company == OtherTraffic::none ||
        flows_.metric == Metric::latency || flows_.local)
      return;
    if (flow.was_crowded) fault.alternative = alternative::Congestion{};
    if (!flow.was_crowded &&
        (is_busy_ || std::abs(shortfall(path) - std::log(2)) < flows_.level_width()))
      fault.alternative = alternative::Collision{};
  }

  void report_collisions() const {
    Links collided;
    Speeds depths;
    std::size_t recovered = 0;
    std::size_t exposed = 0;
    for (const Path& path : paths_) {
      exposed += path.may_collide ? 1U : 0U;
      if (path.state == State::collided) collided.push_back(flows_.all[path.flow].link);
      if (first_shortfall(path) <= limit_ || path.state > State::collided) continue;
      recovered += path.state == State::good ? 1U : 0U;
      if (path.may_collide) depths.push_back(static_cast<float>(first_shortfall(path)));
    }
    MatrixDiagnosis& diagnosis = model_.diagnosis;
    if (recovered > 0 && !is_busy_)
      diagnosis.whole.properties.push_back({property::RecoveredPairs{flows_.metric, recovered}});
    if (flows_.metric == Metric::latency) return;
    ask_for_telling_retests();
    if (!is_busy_ || depths.empty()) return;
    if (relief_ == 0)
      diagnosis.whole.properties.push_back({property::Collisions{
          static_cast<double>(depths.size()) / static_cast<double>(exposed),
          std::exp(-quantile_of(depths, 0.5)), std::exp(-std::ranges::max(depths))}});
    if (collided.empty()) return;
    diagnosis.cover(flows_.local, CoverageStatus::partial,
                    reason::HiddenByCollisions{diagnosis.pairs_of(collided)});
  }

  // A slow uplink among collisions is as slow alone. To retest every slow flow would take too long,
  // so each NIC offers the one whose speed is rarest. Once one is slow alone, the flows of its two
  // ends follow, until they show what they have in common.
  void ask_for_telling_retests() const {
    if (flows_.local || (!is_busy_ && lowest_level_ > -limit_)) return;
    // It must not depend on the retests, or each pass would offer other flows.
    const auto own_band = [&](const Path& path) {
      return std::lround(flows_.all[path.flow].first / flows_.level_width());
    };
    std::unordered_map<long, std::size_t> band_sizes;
    std::vector<bool> is_near_a_bad_path(flows_.node_count());
    std::size_t confirmed = 0;
    for (const Path& path : paths_) {
      const Flow& flow = flows_.all[path.flow];
      ++band_sizes[own_band(path)];
      if (path.state != State::bad || flow.retests_alone == 0) continue;
      is_near_a_bad_path[flow.src] = is_near_a_bad_path[flow.dst] = true;
      ++confirmed;
    }
    std::vector<const Path*> offered(2 * flows_.node_count());
    std::vector<const Path*> wanted;
    for (const Path& path : paths_) {
      const Flow& flow = flows_.all[path.flow];
      if (flow.first >= -limit_ || !path.may_collide) continue;
      for (const Path** own : {&offered[2 * flow.src], &offered[2 * flow.dst + 1]}) {
        if (*own == nullptr || band_sizes[own_band(path)] < band_sizes[own_band(**own)])
          *own = &path;
      }
      if (confirmed < enough_confirmed && path.state == State::collided &&
          wanted.size() < 4 * enough_confirmed &&
          (is_near_a_bad_path[flow.src] || is_near_a_bad_path[flow.dst]))
        wanted.push_back(&path);
    }
    std::ranges::copy_if(offered, std::back_inserter(wanted), [&](const Path* path) {
      return path != nullptr &&
             (path->state == State::collided ||
              (path->state == State::good && flows_.all[path->flow].retests == 0 &&
               flows_.all[path->flow].was_crowded));
    });
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    for (const Path* path : wanted) {
      const Flow& flow = flows_.all[path->flow];
      model_.retest(flow.src, flow.dst, flow.retests);
    }
  }

  FabricModel& model_;
  const Flows& flows_;
  double limit_;
  std::vector<Path> paths_;
  std::size_t near_misses_ = 0;  // beyond the noise, but within the limit
  double lowest_level_ = 0;
  double relief_ = 0;     // by which retests beat the usual flow between leaves
  bool is_busy_ = false;  // flows have met
  double reach_ = 0;      // the deepest shortfall that this explains
};

}  // namespace

double blame_slow_paths(FabricModel& model) { return PathBlame(model).run(); }

}  // namespace commgauge
