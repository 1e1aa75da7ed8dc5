// Flows that are bad in some repeats and good in others. They are faults where that happens more
// often than the blips elsewhere explain.
#include <numeric>

#include "analysis/diagnose/faults/culprits.hpp"
#include "analysis/diagnose/model/paths.hpp"
#include "results/statistics.hpp"

namespace commgauge {
namespace {

struct Repeats {
  std::size_t bad = 0;
  std::size_t all = 0;

  Repeats& operator+=(Repeats other) { return *this = {bad + other.bad, all + other.all}; }
  [[nodiscard]] Repeats without(Repeats some) const {
    return {bad - std::min(bad, some.bad), all - some.all};
  }
};

class FlapBlame {
 public:
  FlapBlame(FabricModel& model, const Paths& paths)
      : model_(model), flows_(model.flows), sides_(flows_.node_count()) {
    for (const PathFlow& path : paths.all) {
      if (flows_.all[path.flow].link->has_more_records())
        count(path.flow, path.expected, paths.limit, paths.is_busy && path.may_collide);
    }
  }

  void run() {
    Nodes order;
    for (Node node = 0; node < sides_.size(); ++node) {
      if (sides_[node][0].bad + sides_[node][1].bad >= 3) order.push_back(node);
    }
    std::ranges::stable_sort(order, std::greater(),
                             [&](Node node) { return sides_[node][0].bad + sides_[node][1].bad; });
    for (const Node node : order) examine_host(node);
    examine_pairs();
  }

 private:
  struct Mixed {
    Repeats repeats;
    double bad_speed = 0;
    double expected = 0;
    bool collides = false;  // so its repeats may differ by the company that they had
  };

  void count(FlowIndex i, double expected, double limit, bool collides) {
    const Flow& flow = flows_.all[i];
    Speeds speeds = flows_.repeats_of(flow);
    const std::size_t all = speeds.size();
    const bool has_good = expected - std::ranges::max(speeds) < limit / 2;
    std::erase_if(speeds, [&](double speed) { return expected - speed <= limit; });
    // A good retest clears one bad repeat, but not several with good ones between.
    const bool is_cleared = speeds.size() == 1 && flow.retests > 0 && expected - flow.best <= limit;
    const Repeats repeats{has_good && !is_cleared ? speeds.size() : 0, all};
    total_ += repeats;
    sides_[flow.src][0] += repeats;
    sides_[flow.dst][1] += repeats;
    ++flow_count_;
    if (repeats.bad > 0)
      mixed_.emplace(i, Mixed{repeats, quantile_of(speeds, 0.5), expected, collides});
  }

  // Where many flows blip, they do so in bursts, and chance is no guide.
  [[nodiscard]] bool stands_out(Repeats own, Repeats others, double false_alarms) const {
    const double caution = flows_.scheduled ? 1e-3 : 1;
    return chance_of_at_least(own.bad, own.all,
                              (static_cast<double>(others.bad) + 0.5) /
                                  (static_cast<double>(others.all) + 1)) < caution * false_alarms;
  }

  void describe(Fault& fault, const FlowIndices& evidence, Repeats repeats) {
    const Mixed& middle = mixed_.at(evidence[evidence.size() / 2]);
    const double standard = flows_.all[evidence[evidence.size() / 2]].standard;
    fault.set_figures(flows_.metric, flows_.figure_of(standard + middle.bad_speed),
                      flows_.figure_of(standard + middle.expected));
    fault.reach = 0.5 * static_cast<double>(evidence.size());
    fault.signs = {sign::BadRepeats{repeats.bad, repeats.all}};
  }

  void examine_host(Node node) {
    std::array<FlowIndices, 2> bad;
    std::array<Repeats, 2> own{Repeats{0, sides_[node][0].all}, Repeats{0, sides_[node][1].all}};
    for (const auto& [i, mixed] : mixed_) {
      const Flow& flow = flows_.all[i];
      if (flow.src != node && flow.dst != node) continue;
      bad.at(flow.src == node ? 0 : 1).push_back(i);
      own.at(flow.src == node ? 0 : 1).bad += mixed.repeats.bad;
    }
    const Repeats others = total_.without(own[0]).without(own[1]);
    const auto is_bad = [&](std::size_t way, std::size_t least_flows, double false_alarms) {
      return bad.at(way).size() >= least_flows && stands_out(own.at(way), others, false_alarms);
    };
    const double strict = parameters.chance.flapping_host / static_cast<double>(sides_.size());
    if (!is_bad(0, 3, strict) && !is_bad(1, 3, strict)) return;
    FlowIndices evidence;
    Repeats repeats;
    for (std::size_t way = 0; way < 2; ++way) {
      if (!is_bad(way, 2, 0.01)) continue;
      evidence.insert(evidence.end(), bad.at(way).begin(), bad.at(way).end());
      repeats += own.at(way);
    }
    const Direction direction =
        direction_of(is_bad(0, 2, 0.01), is_bad(1, 2, 0.01) || !flows_.directed);
    Fault& fault = model_.diagnosis.blame(FindingKind::host, {node}, direction,
                                          Symptom::intermittent, flows_.links_of(evidence));
    describe(fault, evidence, repeats);
    if (std::ranges::all_of(evidence, [&](FlowIndex i) { return mixed_.at(i).collides; }))
      fault.alternative = alternative::Congestion{};
    model_.diagnosis.proofs[node] = NicProof::with_all_peers;
    total_.bad -= repeats.bad;
    for (const FlowIndex i : evidence) {
      model_.explained[i] = true;
      mixed_.erase(i);
    }
  }

  // Without the few flows that have the most.
  [[nodiscard]] std::size_t count_blips() const {
    std::vector<std::size_t> counts;
    for (const auto& entry : mixed_) counts.push_back(entry.second.repeats.bad);
    std::ranges::sort(counts, std::greater());
    const std::size_t spared =
        std::min(counts.size(), flow_count_ > 400 ? 2 : std::max<std::size_t>(flow_count_ / 20, 2));
    return std::reduce(counts.begin() + static_cast<std::ptrdiff_t>(spared), counts.end());
  }

  // A flapping host spreads its bad repeats over its pairs at random, so a few can meet in one.
  [[nodiscard]] static bool may_flap_itself(Repeats side, Repeats pair) {
    const double part = static_cast<double>(pair.all) / static_cast<double>(side.all);
    return chance_of_at_least(pair.bad, side.bad, part) / part > parameters.chance.cleared_end;
  }

  void examine_pairs() {
    MatrixDiagnosis& diagnosis = model_.diagnosis;
    std::erase_if(mixed_, [](const auto& entry) { return entry.second.collides; });
    const Repeats blips{count_blips(), total_.all};
    std::map<const Link*, FlowIndex> flapping;
    Links undecided;
    Links rare;
    for (const auto& [i, mixed] : mixed_) {
      const Flow& flow = flows_.all[i];
      model_.explained[i] = true;
      if (mixed.repeats.bad >= 2 &&
          stands_out(mixed.repeats, {blips.bad, blips.all - mixed.repeats.all},
                     parameters.chance.flapping_pair / static_cast<double>(flow_count_))) {
        flapping.emplace(flow.link, i);
      } else if (3 * mixed.repeats.bad >= mixed.repeats.all) {
        undecided.push_back(flow.link);
        if (flow.retests < 3) model_.retest(flow.src, flow.dst, flow.retests);
      } else {
        rare.push_back(flow.link);
      }
    }
    if (!rare.empty())
      diagnosis.whole.properties.push_back(
          {property::RarelyBadPairs{flows_.metric, diagnosis.pairs_of(rare)}});
    if (!undecided.empty())
      diagnosis.leave_untested(reason::TooFewRepeats{flows_.metric, diagnosis.pairs_of(undecided)},
                               undecided);
    if (flapping.empty()) return;
    Observations observations;
    for (const Flow& flow : flows_.all)
      observations.push_back({flow.link, flapping.contains(flow.link)});
    for (const Culprit& culprit : find_culprits(diagnosis, observations, flows_.directed)) {
      FlowIndices evidence;
      Repeats repeats;
      for (const Observation& one : culprit.evidence)
        repeats += mixed_.at(evidence.emplace_back(flapping.at(one.link))).repeats;
      Fault& fault = blame_culprit(diagnosis, culprit, Symptom::intermittent);
      describe(fault, evidence, repeats);
      if (culprit.place != Culprit::Place::pair) continue;
      const Flow& flow = flows_.all[evidence[0]];
      const Repeats own = mixed_.at(evidence[0]).repeats;
      suspect_ends(
          fault,
          {may_flap_itself(sides_[flow.src][0], own), may_flap_itself(sides_[flow.dst][1], own)},
          flows_.node_count() < 3 ? alternative::AnEnd::Test::soak_with_third_host
                                  : alternative::AnEnd::Test::longer_soak);
    }
  }

  FabricModel& model_;
  const Flows& flows_;
  std::vector<std::array<Repeats, 2>> sides_;  // by node: sent, and received
  Repeats total_;
  std::size_t flow_count_ = 0;
  std::map<FlowIndex, Mixed> mixed_;  // that no host explains yet
};

}  // namespace

void blame_flapping(FabricModel& model, const Paths& paths) { FlapBlame(model, paths).run(); }

}  // namespace commgauge
