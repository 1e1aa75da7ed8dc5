// Plants a fault in a fabric of flows, measures it, and scores the diagnosis by what it concludes.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "support/flow_fabric.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing::flows {

enum class Part : std::uint8_t { none, nic, many_nics, host, uplink, all_uplinks, leaf, spine };

struct FaultKind {
  std::string_view name;
  Part part = Part::none;
  bool is_dead = false;

  [[nodiscard]] bool is_of_hosts() const {
    return part == Part::nic || part == Part::many_nics || part == Part::host;
  }
};

inline constexpr auto fault_kinds = std::to_array<FaultKind>({
    {"none", Part::none},
    {"slow_nic", Part::nic},
    {"slow_nics", Part::many_nics},
    {"slow_host", Part::host},
    {"slow_uplink", Part::uplink},
    {"slow_uplinks", Part::all_uplinks},
    {"slow_leaf", Part::leaf},
    {"slow_spine", Part::spine},
    {"dead_nic", Part::nic, true},
    {"dead_host", Part::host, true},
    {"dead_uplink", Part::uplink, true},
    {"dead_leaf", Part::leaf, true},
    {"dead_spine", Part::spine, true},
});

// A fault, and the capacities that it leaves.
struct Truth {
  FaultKind kind;
  std::vector<double> capacities;
  std::vector<Index> nics;  // that are at fault themselves
  Index rail = 0;
  Index leaf = 0;
  double share = 1;  // of its capacity that the part keeps; the least, if the parts differ
  std::string text = "healthy";

  Truth(const Fabric& fabric, FaultKind fault, unsigned seed)
      : kind(fault), capacities(fabric.capacities()) {
    if (kind.part == Part::none) return;
    Dice dice(seed, 3 + static_cast<unsigned>(kind.part));
    rail = dice.below(fabric.shape().rails);
    leaf = dice.below(fabric.shape().leaves());
    share = kind.is_dead ? 0 : any_share(dice);
    const std::string place =
        kind.is_of_hosts() ? cap_nics(fabric, dice) : cap_switch(fabric, dice);
    text = fmt::format("{} at {:.0f}%", place, 100 * share);
  }

 private:
  static double any_share(Dice& dice) { return dice.between(0.15, 0.8); }

  void cap(Index cable, double kept, Direction direction = Direction::both) {
    if (direction != Direction::receive) capacities[2 * cable] *= kept;
    if (direction != Direction::send) capacities[2 * cable + 1] *= kept;
  }

  std::string cap_nics(const Fabric& fabric, Dice& dice) {
    nics.resize(fabric.nics());
    std::iota(nics.begin(), nics.end(), 0);
    dice.shuffle(nics);
    const Index first = nics.front();
    if (kind.part == Part::host) {
      std::erase_if(nics, [&](Index nic) { return fabric.host_of(nic) != fabric.host_of(first); });
      for (const Index nic : nics) cap(nic, share);
      return fabric.host_name(first);
    }
    const auto direction = kind.is_dead ? Direction::both : static_cast<Direction>(dice.below(3));
    nics.resize(kind.part == Part::nic ? 1 : dice.from(nics.size() / 10 + 1, nics.size() * 4 / 5));
    const bool are_alike = nics.size() == 1 || dice.one_in(2);
    for (const Index nic : nics) {
      const double kept = are_alike || nic == first ? share : any_share(dice);
      share = std::min(share, kept);
      cap(nic, kept, direction);
    }
    if (nics.size() == 1) return fmt::format("{} {}", fabric.nic_name(first), name_of(direction));
    return fmt::format("{} {} NICs {}", nics.size(), are_alike ? "alike" : "unlike",
                       name_of(direction));
  }

  std::string cap_switch(const Fabric& fabric, Dice& dice) {
    const Shape& shape = fabric.shape();
    if (kind.part == Part::spine) {
      const Index spine = dice.below(fabric.spines());
      const bool has_pods = shape.pods() > 1;
      for (Index i = 0; i < (has_pods ? shape.pods() : shape.leaves()); ++i)
        cap(has_pods ? fabric.pod_uplink(rail, i, spine) : fabric.uplink(rail, i, spine), share);
      return fmt::format("spine {} of {} on rail {}", spine, fabric.spines(), rail);
    }
    const Index chosen = dice.below(shape.uplinks);
    for (Index i = 0; i < shape.uplinks; ++i)
      if (kind.part != Part::uplink || i == chosen) cap(fabric.uplink(rail, leaf, i), share);
    const std::vector<Index> members = fabric.nics_on(rail, leaf);
    for (const Index nic : members)
      if (kind.part == Part::leaf) cap(nic, share);
    return fmt::format("r{}leaf{} ({} and {} more)", rail, leaf, fabric.nic_name(members.front()),
                       members.size() - 1);
  }
};

struct Judgement {
  Verdict verdict = Verdict::unknown;
  bool counts = true;  // false if the fault left no trace
  bool is_exact = false;
  bool blames_healthy_host = false;
  bool breaks_promise = false;  // it passed, with a fault beyond the stated sensitivity
};

// One fabric with one fault, and its records. A `check` always says its rounds.
class Trial {
 public:
  Trial(unsigned seed, FaultKind kind, bool is_check)
      : fabric_(seed),
        truth_(fabric_, kind, seed),
        healthy_(fabric_.sharing(fabric_.capacities())),
        faulty_(fabric_.sharing(truth_.capacities)),
        noise_(seed, 2),
        says_rounds_(is_check || shape().says_rounds),
        is_changed_(fabric_.nics()) {
    for (Index nic = 0; nic < fabric_.nics(); ++nic) {
      names_.emplace_back(fabric_.nic_name(nic));
      nics_named_[fabric_.host_name(nic)].insert(nic);
      nics_named_[fabric_.nic_name(nic)].insert(nic);
    }
    if (shape().has_topology) options_.topology = fabric_.topology();
    for (Index rail = 0; rail < shape().rails; ++rail) {
      for (const Round& flows : schedule_of(shape(), rail))
        measure(flows, {.latency = shape().has_latency});
    }
    if (is_check && shape().plan == Plan::sample) lighten();
    if (is_check) recheck_suspects();
  }

  [[nodiscard]] const Shape& shape() const { return fabric_.shape(); }
  [[nodiscard]] const Truth& truth() const { return truth_; }
  [[nodiscard]] const Results& results() const { return results_; }
  [[nodiscard]] const DiagnoseOptions& options() const { return options_; }
  [[nodiscard]] const std::string& error() const { return error_; }
  // A diagnosis that throws has found nothing, and leaves its error().
  const Assessment& assessment() {
    try {
      if (!assessment_) assessment_ = assess(results_, options_);
    } catch (const std::exception& error) {
      error_ = error.what();
      assessment_.emplace();
    }
    return *assessment_;
  }

  Judgement judge() {
    const Assessment& found = assessment();
    const FaultKind kind = truth_.kind;
    Judgement judgement{.verdict = found.decisions.verdict};
    judgement.counts = kind.part == Part::none || std::ranges::count(is_changed_, true) > 0;
    judgement.is_exact = is_exact(found);
    Names blamed = found.decisions.excluded;
    for (const Fault& fault : found.faults)
      if (fault.action == Action::drain) std::ranges::copy(fault.hosts, std::back_inserter(blamed));
    for (const Index nic : truth_.nics) std::erase(blamed, fabric_.host_name(nic));
    judgement.blames_healthy_host = !blamed.empty();
    const auto claim = kind.is_of_hosts() ? found.sensitivity.endpoint : found.sensitivity.pair;
    judgement.breaks_promise = kind.part != Part::none && judgement.counts &&
                               judgement.verdict == Verdict::pass && claim &&
                               std::min(1 - truth_.share, largest_loss_) > *claim;
    return judgement;
  }

 private:
  static constexpr double line_GBps = 24;
  static constexpr double least_trace = 0.1;
  static constexpr Index most_alone = 24;

  struct Occasion {
    bool bandwidth = true;
    bool latency = false;
    Purpose purpose = Purpose::measurement;
    std::optional<CheckPhase> phase = {};
  };

  // Also runs the round without the fault, to learn what the fault changed.
  void measure(const Round& flows, Occasion occasion) {
    assessment_.reset();
    std::vector<Path> paths;
    for (const Flow flow : flows) paths.push_back(fabric_.path_of(flow));
    const std::vector<double> rates = faulty_.rates(paths);
    const std::vector<double> sound = healthy_.rates(paths);
    Record record = link_record("", "", line_GBps);
    record.nodes = 2;
    record.purpose = occasion.purpose;
    record.phase = occasion.phase;
    if (says_rounds_) {
      record.round = rounds_++;
      record.method.edit()->concurrent = static_cast<int>(flows.size());
    }
    for (Index i = 0; i < flows.size(); ++i) {
      record.src = names_[flows[i].src];
      record.dst = names_[flows[i].dst];
      record.status = rates[i] > 0 ? Status::ok : Status::timeout;
      const auto switches = static_cast<double>(paths[i].length - 1);
      if (occasion.latency) add(record, Operation::latency, 8, 1.2 + 0.25 * switches);
      if (!occasion.bandwidth) continue;
      add(record, Operation::bandwidth, mebibyte,
          rates[i] > 0 ? static_cast<double>(mebibyte) / (line_GBps * rates[i]) / 1e3 : 0);
      largest_loss_ = std::max(largest_loss_, sound[i] - rates[i]);
      if (std::abs(rates[i] - sound[i]) >= least_trace * sound[i])
        is_changed_[flows[i].src] = is_changed_[flows[i].dst] = true;
    }
  }

  void add(Record record, Operation op, Bytes bytes, double time_us) {
    const double scatter = 1 + shape().noise * noise_.normal();
    record.op = op;
    record.bytes = bytes;
    if (record.status == Status::ok) record.time_us = time_us / scatter;
    if (record.status != Status::ok) record.time_us.reset();
    results_.records.push_back(std::move(record));
  }

  // Deals the flows in turn into batches, in which no NIC is used twice.
  void measure_in_batches(const Round& flows, Index size, Occasion occasion) {
    std::vector<Round> batches((flows.size() + size - 1) / size);
    Index next = 0;
    for (const Flow flow : flows) {
      const auto has_room = [&](const Round& batch) {
        return batch.size() < size && std::ranges::none_of(batch, [&](Flow other) {
                 return other.src == flow.src || other.src == flow.dst || other.dst == flow.src ||
                        other.dst == flow.dst;
               });
      };
      Index tried = 0;
      while (tried < batches.size() && !has_room(batches[(next + tried) % batches.size()])) ++tried;
      next = tried < batches.size() ? (next + tried) % batches.size() : batches.size();
      if (next == batches.size()) batches.emplace_back();
      batches[next++].push_back(flow);
    }
    for (const Round& batch : batches) measure(batch, occasion);
  }

  void lighten() {
    Round flows;
    for (Index rail = 0; rail < shape().rails; ++rail)
      std::ranges::copy(matches(rail * shape().hosts, shape().hosts, 0), std::back_inserter(flows));
    flows = both_ways(flows);
    measure_in_batches(flows, flows.size() / most_alone + 1,
                       {.purpose = Purpose::recheck, .phase = CheckPhase::light});
  }

  void recheck_suspects() {
    for (int pass = 0; pass < 20 && !assessment().suspects.empty(); ++pass) {
      const std::vector<Suspect> suspects = assessment().suspects;
      std::map<std::tuple<bool, Metric, std::optional<CheckPhase>>, Round> groups;
      for (const Suspect& suspect : suspects) {
        const auto [src, dst] = suspect.pair;
        const Flow flow{*nics_named_.at(src.str()).begin(), *nics_named_.at(dst.str()).begin()};
        if (fabric_.rail_of(flow.src) != fabric_.rail_of(flow.dst)) continue;  // no way leads there
        const bool is_alone = suspects.size() <= most_alone || suspect.rechecks >= 3;
        groups[{is_alone, suspect.metric, suspect.phase}].push_back(flow);
      }
      const Index size =
          std::clamp(suspects.size() / most_alone, shape().hosts / 8, fabric_.nics() / 4);
      for (const auto& [key, flows] : groups) {
        const auto [is_alone, metric, phase] = key;
        const bool is_latency = metric == Metric::latency;
        measure_in_batches(flows, is_alone ? 1 : size,
                           {!is_latency, is_latency, Purpose::recheck, phase});
      }
    }
  }

  // A host's name stands for all its NICs.
  [[nodiscard]] std::set<Index> nics_of(const Fault& fault) const {
    std::set<Index> nics;
    for (const std::string& name : fault.endpoints)
      nics.insert(nics_named_.at(name).begin(), nics_named_.at(name).end());
    return nics;
  }

  // A planted NIC need not be named if none of its own readings changed.
  [[nodiscard]] bool names_planted_nics(const std::vector<Fault>& faults) const {
    std::set<Index> named;
    for (const Fault& fault : faults) {
      if (fault.kind != FindingKind::host) return false;
      named.merge(nics_of(fault));
    }
    for (const Index nic : truth_.nics)
      if (named.erase(nic) == 0 && is_changed_[nic]) return false;
    return !faults.empty() && named.empty();
  }

  [[nodiscard]] bool is_exact(const Assessment& found) const {
    if (truth_.kind.part == Part::none) return found.decisions.verdict == Verdict::pass;
    if (truth_.kind.is_of_hosts()) return names_planted_nics(found.faults);
    if (found.faults.size() != 1 || found.faults[0].kind != FindingKind::group) return false;
    if (truth_.kind.part == Part::spine) return found.decisions.excluded.empty();
    const auto names_leaf = [&](Index leaf) {
      return std::ranges::equal(nics_of(found.faults[0]), fabric_.nics_on(truth_.rail, leaf));
    };
    return names_leaf(truth_.leaf) || (shape().leaves() == 2 && names_leaf(1 - truth_.leaf));
  }

  Fabric fabric_;
  Truth truth_;
  Sharing healthy_;
  Sharing faulty_;
  Dice noise_;
  bool says_rounds_;
  int rounds_ = 0;
  std::vector<Endpoint> names_;
  std::unordered_map<std::string, std::set<Index>> nics_named_;
  std::vector<bool> is_changed_;  // of each NIC: the fault moved a reading of it by `least_trace`
  double largest_loss_ = 0;       // that the fault caused in a reading, as a share of the line rate
  DiagnoseOptions options_;
  Results results_;
  std::optional<Assessment> assessment_;
  std::string error_;
};

}  // namespace commgauge::testing::flows
