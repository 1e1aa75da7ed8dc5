// What is odd, and what the fabric is like. Neither changes a verdict.
#pragma once

#include "analysis/diagnose/facts/host_facts.hpp"
#include "analysis/diagnose/facts/peer_facts.hpp"

namespace commgauge {

namespace warning {

struct SlightLosses {
  struct Loss {
    Label endpoint;
    Direction direction = Direction::both;
    double share = 0;
  };
  LinkSet links;
  std::vector<Loss> losses;  // the largest first
};
struct UnbridgedGpus {
  Names endpoints;
};
struct RailsUnlikeTopology {
  Names rails;
};
struct NotInTopology {
  Names hosts;
};
struct LaggingAllreduce {
  int nodes = 0;
  double share = 0;  // of what the rails and NVLink allow
};
struct FarAboveLineRate {
  double factor = 0;
};

}  // namespace warning

using Warning =
    std::variant<warning::SlightLosses, warning::UnbridgedGpus, warning::RailsUnlikeTopology,
                 warning::NotInTopology, warning::LaggingAllreduce, warning::FarAboveLineRate,
                 warning::RareSoakEvents, PeerWarning, HostWarning>;

namespace property {

struct SlowerAcrossSwitches {
  std::size_t switches = 0;
  bool may_be_fewer = false;
  bool has_rails = false;
  double share = 0;  // of what pairs on one switch get
  std::optional<double> share_between_pods;
  std::optional<double> share_under_load = {};  // while all hosts send across them
  bool is_oversubscribed = false;
  bool may_be_slow_uplink = false;
};
struct RarelyBadPairs {
  Metric metric = Metric::bandwidth;
  SomePairs pairs;
};
struct RecoveredPairs {
  Metric metric = Metric::bandwidth;
  std::size_t count = 0;
};
struct Collisions {
  double part = 0;         // of the pairs that may have met others
  double usual_share = 0;  // of their speed
  double worst_share = 0;
};

}  // namespace property

struct Property {
  std::variant<property::SlowerAcrossSwitches, property::RarelyBadPairs, property::RecoveredPairs,
               property::Collisions, HostProperty>
      fact;
  PairTest test = {};  // that shows it
};

}  // namespace commgauge
