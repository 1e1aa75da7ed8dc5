// What comes of holding a host, a GPU or an operation against its like, and not against a link.
#pragma once

#include "analysis/diagnose/facts/scope.hpp"

namespace commgauge {

namespace pattern {

// In a test that never left the host, against other hosts that ran the same.
struct SlowerThanFleet {
  std::size_t fast_hosts = 0;  // that set the standard
};

}  // namespace pattern

namespace alternative {

// The host may be sound, and have run under other conditions than the fast ones.
struct UnlikeConditions {
  enum class Kind : std::uint8_t { other_software, most_are_slow, fast_in_other_tests };

  Kind kind = Kind::other_software;
};

}  // namespace alternative

namespace reason {

struct FleetJudged {
  std::size_t hosts = 0;
  double smallest_loss = 0;  // that would not have passed
};
struct FleetOpen {
  enum class Kind : std::uint8_t {
    no_peer,
    small_sizes,
    stops_short,
    unsteady,
    scattered,
    few_are_faster
  };

  Kind kind = Kind::no_peer;
  Names faster = {};  // the few
};
struct NamelessHost {};
// Nothing in the input crosses the network.
struct HostsRanAlone {
  Names judged;
};
struct SlowOnlyInCompany {
  Names endpoints;  // of GPUs that were not measured alone
};
struct RateWithoutLoad {
  double share = 0;
  double expected_GBps = 0;
  bool knows_switches = false;
};

}  // namespace reason

namespace warning {

struct FasterThanFleet {
  Names hosts;
  double factor = 0;
};
struct SlowerInSlowCluster {
  Names hosts;
  double worst_share = 0;  // of what the rest reach
};
// Both shares are of the line rate.
struct LaggingOperation {
  PairTest test;
  double share = 0;
  PairTest faster_test;
  double faster_share = 0;
};

}  // namespace warning

using PeerReason =
    std::variant<reason::FleetJudged, reason::FleetOpen, reason::NamelessHost,
                 reason::HostsRanAlone, reason::SlowOnlyInCompany, reason::RateWithoutLoad>;

using PeerWarning =
    std::variant<warning::FasterThanFleet, warning::SlowerInSlowCluster, warning::LaggingOperation>;

}  // namespace commgauge
