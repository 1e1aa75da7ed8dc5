// What a diagnosis looked at, or should have, and what came of that.
#pragma once

#include "analysis/diagnose/facts/host_facts.hpp"
#include "analysis/diagnose/facts/peer_facts.hpp"

namespace commgauge {

namespace subject {

struct Links {};
struct Network {};
struct RateAcrossSwitches {};
struct LineRate {
  int nodes = 0;  // of the group that it was judged on; 0 if it was on pairs
  Names hosts = {};
};
struct Named {
  Names names;
};
struct Measurements {
  std::size_t count = 0;
};
using Stage = std::variant<LinkSet, CollectiveSet, RailSet, Layer>;
struct Stages {
  std::vector<Stage> stages;  // none stands for the rest of a run
};

}  // namespace subject

using Subject =
    std::variant<subject::Links, subject::Network, subject::RateAcrossSwitches, subject::LineRate,
                 subject::Named, subject::Measurements, subject::Stages, subject::SoakOf, LinkSet,
                 CollectiveSet, RailSet, Layer, Operation, HostSubject>;

// What one test shows of the NICs of its hosts.
struct NicRate {
  // Why they may carry more than it shows.
  enum class Limit : std::uint8_t { none, unknown_nics, host_library, small_sizes };

  Layer layer = Layer::host_memory;
  PairTest test;
  BackendKind backend = BackendKind::mpi;
  Bytes bytes = 0;
  int nics = 1;          // that it used on each host; if that is not known, one for each rank
  double GBps = 0;       // through each of them
  double at_most = 0;    // if the hosts have fewer NICs, or the test cannot fill one
  double reach = 1;      // the share of a line rate that such a test gets on a healthy link
  bool is_ring = false;  // it keeps every NIC busy, as a training job does
  Limit limit = Limit::none;
};

namespace reason {

// Of pairs.
struct PairsJudged {
  std::size_t judged = 0;
  std::size_t possible = 0;
  SomePairs missing;
  SomePairs without_latency;
  bool has_only_latency = false;
};
struct LonePair {};
struct NoPairs {
  bool has_collectives = false;  // that were held against a line rate
};
struct HostsWithoutPairs {};
struct MissingRails {};
struct OneWayOnly {
  Names never_sent;
  Names never_received;
};
struct SkippedPairs {
  SomePairs pairs;
  Label recorded_reason;
};
struct TooFewPeers {
  std::vector<NamedPair> pairs_to_add;
  bool line_rate_would_do = false;
};
struct UnjoinedParts {
  std::size_t parts = 0;
  std::array<Names, 2> hosts;  // of the first two
  NamedPair pair_to_add;
};
struct UnlikeParts {
  std::size_t parts = 0;
  std::size_t worse = 0;
  Metric metric = Metric::bandwidth;
};
struct SmallerMessages {
  Bytes usual = 0;
  SomePairs pairs;
};
struct ShortSweeps {
  Bytes longest = 0;
  SomePairs pairs;
};
struct SlowRows {
  struct Row {
    std::optional<NamedPair> pair;  // else most of them
    Bytes bytes = 0;
    double factor = 0;
  };
  std::vector<Row> rows;
};
struct ClosingLook {
  std::size_t pairs = 0;
  Names hosts_left_out;
  double smallest_fall = 0;
};
struct FellButNotRetested {
  SomePairs pairs;
};
struct SlowUnderLightLoad {};
struct HiddenByUplinks {
  Names hosts;
  double share = 0;  // of the full rate, above which a cap may not show
};
struct TooFewRepeats {
  Metric metric = Metric::bandwidth;
  SomePairs pairs;
};
struct ScatteredSlowPairs {
  Metric metric = Metric::bandwidth;
  SomePairs pairs;
  bool is_deep = false;  // more so than congestion makes them
};
struct HiddenByCollisions {
  SomePairs pairs;
};

// A fault could look like the shape of the fabric.
struct AmbiguousShape {
  enum class Kind : std::uint8_t { fast_pairs, deep_gap, uneven_leaves, lone_hosts };

  Kind kind = Kind::fast_pairs;
  Metric metric = Metric::bandwidth;
  SomePairs pairs = {};
  Names hosts = {};

  bool operator==(const AmbiguousShape&) const = default;
};

// Of collectives.
struct SweepEnd {
  Operation op = Operation::allreduce;
  Bytes bytes = 0;
  std::size_t rows = 0;
};
struct OddSweep {
  enum class Kind : std::uint8_t { out_of_order, slow, too_small };

  Kind kind = Kind::slow;
  Operation op = Operation::allreduce;
  Bytes bytes = 0;
  double factor = 0;
};
struct SweepsJudged {
  std::vector<SweepEnd> sweeps;
};
struct OddSweeps {
  std::vector<OddSweep> sweeps;
};
struct SweepsTooSmall {
  std::vector<OddSweep> sweeps;
};
struct SizesLeftOut {};
struct UnknownNodes {};
struct NoLinksBeneath {};
struct LinksSlowerThanRing {};
struct NothingToJudge {};

// Of the rates that the user expects.
struct LineRateReached {
  double share = 0;
  double expected_GBps = 0;
};
struct LineRateOpen {
  double expected_GBps = 0;
  std::vector<NicRate> tests;
};
struct NoBandwidthBetweenHosts {};
struct OneSwitch {};
struct NeverLoaded {};
struct RateUnderLoad {
  double share = 0;
  double expected_GBps = 0;
  bool knows_switches = false;
};

// Of launches, files and the topology.
struct PlannedButMissing {
  std::vector<Operation> ops;  // none if it lacks them all
};
struct Unfinished {
  std::string recorded_detail;
};
struct WithoutResult {
  struct Row {
    Operation op = Operation::latency;
    Bytes bytes = 0;
    Status status = Status::failed;
  };
  std::vector<Row> rows;
};
struct NamelessPair {
  Operation op = Operation::bandwidth;
};
struct OneHost {};
struct Unread {
  Coverage as_read;
};
struct OutsideTheJob {
  bool knows_the_job = false;  // else only that no pair touches their switches
};
struct OnMeasuredSwitch {};

}  // namespace reason

using Reason = std::variant<
    reason::PairsJudged, reason::LonePair, reason::NoPairs, reason::HostsWithoutPairs,
    reason::MissingRails, reason::OneWayOnly, reason::SkippedPairs, reason::TooFewPeers,
    reason::UnjoinedParts, reason::UnlikeParts, reason::SmallerMessages, reason::ShortSweeps,
    reason::SlowRows, reason::ClosingLook, reason::FellButNotRetested, reason::SlowUnderLightLoad,
    reason::HiddenByUplinks, reason::TooFewRepeats, reason::ScatteredSlowPairs,
    reason::HiddenByCollisions, reason::AmbiguousShape, reason::SweepsJudged, reason::OddSweeps,
    reason::SweepsTooSmall, reason::SizesLeftOut, reason::UnknownNodes, reason::NoLinksBeneath,
    reason::LinksSlowerThanRing, reason::NothingToJudge, reason::LineRateReached,
    reason::LineRateOpen, reason::NoBandwidthBetweenHosts, reason::OneSwitch, reason::NeverLoaded,
    reason::RateUnderLoad, reason::PlannedButMissing, reason::Unfinished, reason::WithoutResult,
    reason::NamelessPair, reason::OneHost, reason::Unread, reason::OutsideTheJob,
    reason::OnMeasuredSwitch, reason::Soaked, PeerReason, HostReason>;

struct CoverageItem {
  Subject subject;
  CoverageStatus status = CoverageStatus::untested;
  Reason reason;
  Names hosts = {};  // that it leaves uncleared, if it is untested

  // If so, nothing speaks against those hosts themselves.
  [[nodiscard]] bool may_be_congestion() const {
    const auto* const scattered = std::get_if<reason::ScatteredSlowPairs>(&reason);
    return scattered != nullptr && !scattered->is_deep;
  }
};

}  // namespace commgauge
