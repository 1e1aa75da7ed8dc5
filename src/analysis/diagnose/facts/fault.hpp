// A fault: its place and figures, what shows it, and what else could explain it.
#pragma once

#include <map>

#include "analysis/diagnose/facts/host_facts.hpp"
#include "analysis/diagnose/facts/peer_facts.hpp"

namespace commgauge {

// What kind of fault it is, where its symptom does not say it all.
namespace pattern {

struct Plain {};
struct DropsLargeMessages {};
struct NoPairWorks {};
struct ManyPaths {};  // with no host or leaf in common
struct WentSilent {};
struct EveryRunCrashed {};
struct CorruptionInUnknownPlace {};
struct SlowAtOneSize {
  Bytes bytes = 0;
};
struct FellDuringRun {};
struct AllLinksFell {};
struct SlowRail {};
struct BelowLineRate {};
struct WeakAcrossSwitches {};
struct SlowCollectives {
  BackendKind backend = BackendKind::mpi;
  bool is_only_allreduce = false;
};

}  // namespace pattern

using FaultPattern =
    std::variant<pattern::Plain, pattern::DropsLargeMessages, pattern::NoPairWorks,
                 pattern::ManyPaths, pattern::WentSilent, pattern::EveryRunCrashed,
                 pattern::CorruptionInUnknownPlace, pattern::SlowAtOneSize, pattern::FellDuringRun,
                 pattern::AllLinksFell, pattern::SlowRail, pattern::BelowLineRate,
                 pattern::WeakAcrossSwitches, pattern::SlowCollectives, pattern::SlowerThanFleet,
                 pattern::SlowTogetherInSoak, HostPattern>;

// What shows a fault, beside its figures and its pairs.
namespace sign {

struct RecordedReason {
  Label reason;
};
struct SomePairsAreBad {
  std::size_t bad = 0;
  std::size_t tried = 0;
};
struct BadRepeats {
  std::size_t bad = 0;
  std::size_t repeats = 0;
};
struct CorruptRecord {
  Operation op = Operation::latency;
  Bytes bytes = 0;
  Label reason;
};
struct OthersWaited {};
struct NamedInErrors {
  Names logs;
};
struct AlsoSlowPaths {
  double share = 0;  // of their rate
};
struct MostlyWith {
  std::string host;
};
struct FasterAtFirst {};
struct ThroughNics {
  int nics = 1;
  PairTest test;
};
struct InCollectives {
  std::vector<Operation> ops;
  int nodes = 0;
  Label slowest_group;
};
struct InTest {
  PairTest test;
};
struct AlsoInLayer {
  Layer layer = Layer::host_memory;
  bool operator==(const AlsoInLayer&) const = default;
};
struct AlsoInMetric {
  Metric metric = Metric::bandwidth;
  bool operator==(const AlsoInMetric&) const = default;
};

}  // namespace sign

using Sign =
    std::variant<sign::RecordedReason, sign::SomePairsAreBad, sign::BadRepeats, sign::CorruptRecord,
                 sign::OthersWaited, sign::NamedInErrors, sign::AlsoSlowPaths, sign::MostlyWith,
                 sign::FasterAtFirst, sign::ThroughNics, sign::InCollectives, sign::InTest,
                 sign::AlsoInLayer, sign::AlsoInMetric, HostSign>;

// Another explanation that fits the data almost as well.
namespace alternative {

// An end of the pair, and not its path.
struct AnEnd {
  enum class Test : std::uint8_t {  // that would tell
    more_repeats,
    third_host,
    both_with_third_host,
    soak_with_third_host,
    longer_soak,
    these_pairs
  };

  Test test = Test::third_host;
  std::string end = {};               // empty if it may be either
  std::vector<NamedPair> pairs = {};  // an empty end is any third host
};
struct AnEndOneWay {};
struct EndOfStalledRun {};
struct AnyRankOfOperation {};
struct Congestion {};
struct Collision {};
struct HostAloneOnSwitch {};
struct SlowPeers {};
struct FastOtherPair {};
struct SharedUplink {};
struct UplinkCapacity {};
struct EitherOfTwoSwitches {};
struct Oversubscription {};
struct OneUplinkOfSeveral {};
struct OneLeaf {};       // that holds all the NICs which are bad alike
struct SeparateNics {};  // which are alike by chance, and share no leaf
struct LaterSlowHost {};

}  // namespace alternative

using Alternative =
    std::variant<alternative::AnEnd, alternative::AnEndOneWay, alternative::EndOfStalledRun,
                 alternative::AnyRankOfOperation, alternative::Congestion, alternative::Collision,
                 alternative::HostAloneOnSwitch, alternative::SlowPeers, alternative::FastOtherPair,
                 alternative::SharedUplink, alternative::UplinkCapacity,
                 alternative::EitherOfTwoSwitches, alternative::Oversubscription,
                 alternative::OneUplinkOfSeveral, alternative::OneLeaf, alternative::SeparateNics,
                 alternative::LaterSlowHost, alternative::UnlikeConditions,
                 alternative::PassingDisturbance, HostAlternative>;

struct Fault {
  FindingKind kind = FindingKind::host;
  Names hosts;      // of a pair, its source and then its destination
  Names endpoints;  // the same, as "host:local_rank" where a rail is meant
  Direction direction = Direction::both;
  Symptom symptom = Symptom::slow;
  Layer layer = Layer::host_memory;

  Metric metric = Metric::bandwidth;
  std::optional<double> measured;  // GB/s, or microseconds for latency
  std::optional<double> expected;
  std::size_t pair_count = 0;
  std::vector<NamedPair> pairs;  // the first `Finding::most_listed_pairs`
  bool remeasured = false;       // and it was as bad alone

  FaultPattern pattern;
  std::vector<Sign> signs;
  std::optional<KnownCause> cause;
  std::optional<Alternative> alternative;
  std::vector<Hint> hints;  // what is odd about its hosts. It changes no decision

  double reach = 0;          // about the pairs' worth of bandwidth that it costs
  bool blames_hosts = true;  // false if leaving hosts out is no remedy
  Names suspected_ends;      // of a pair: the hosts that may be its cause
  bool is_constant = true;   // false if it shows only at some sizes, or only late in the run

  std::string device;  // at fault: its RDMA name if it has one, else its PCI address
  Names nics;          // that the endpoints used
  std::map<std::string, Names> nics_of_endpoints;  // on hosts that have several
  std::string switch_name;       // of a group that is one leaf, as the topology calls it
  bool is_whole_switch = false;  // and not only its uplink

  Action action = Action::look_further;  // set by decide()

  [[nodiscard]] bool is_plain() const { return std::holds_alternative<pattern::Plain>(pattern); }
  [[nodiscard]] bool is_of_many_paths() const {
    return std::holds_alternative<pattern::ManyPaths>(pattern);
  }
  // Whether the switches, or the other flows in them, would explain it almost as well.
  [[nodiscard]] bool may_be_the_fabric() const {
    using namespace alternative;
    return has_one_of<AnEndOneWay, Congestion, Collision, HostAloneOnSwitch, SlowPeers,
                      SharedUplink, OneLeaf>();
  }
  // Whether the fabric's topology would tell it from its alternative.
  [[nodiscard]] bool needs_topology() const {
    using namespace alternative;
    return has_one_of<HostAloneOnSwitch, Oversubscription, SeparateNics, OneLeaf>();
  }
  template <class... Alternatives>
  [[nodiscard]] bool has_one_of() const {
    return alternative && (std::holds_alternative<Alternatives>(*alternative) || ...);
  }

  void set_figures(Metric its_metric, double its_measured, double its_expected) {
    std::tie(metric, measured, expected) = std::tuple{its_metric, its_measured, its_expected};
    const double share = its_measured / its_expected;
    reach = static_cast<double>(pair_count) *
            (metric == Metric::latency ? (1 - 1 / share) / 2 : 1 - share);
  }
};

}  // namespace commgauge
