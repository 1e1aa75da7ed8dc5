// What befell a host while it was measured: its link flapped, packets were lost, its rank did not
// run, or it fell silent.
#pragma once

#include "analysis/diagnose/facts/scope.hpp"

namespace commgauge {

namespace cause {

struct LinkFlapped {
  std::string port;
  std::string counter;  // that shows it
  double rise = 0;
  std::size_t outages = 0;
};
struct PacketLoss {
  Direction direction = Direction::receive;
  double share = 0;  // of the segments that went that way
  double retransmitted = 0;
  double out_of_order = 0;
};
struct RankStarved {
  enum class Kind : std::uint8_t {
    stopped,  // its whole process stood still
    queued    // it was ready to run, and had no core
  };

  Kind kind = Kind::stopped;
  Names ranks;       // as "host:local_rank"
  double share = 0;  // of the run, or if `queued` of the time for which the worst was ready
  double usual_share = 0;
};

}  // namespace cause

namespace pattern {

// The second host of the pair fell silent, and only the first could have heard it.
struct SilentOrCutOff {};
struct SilentTogether {};

}  // namespace pattern

namespace sign {

struct Unheard {};

}  // namespace sign

namespace alternative {

// These hosts show the same, and may be on its switch.
struct SwitchSharedWith {
  Names hosts;
};
struct PortMayBeUnused {};
struct LimitsOfTheJob {};
// All ranks wait while these hosts are held up.
struct HeldUpByOthers {
  Names hosts;
};
struct HostOrPathToFirst {
  std::string host;
  std::string first;
};
struct EachHostStopped {};

}  // namespace alternative

namespace reason {

// The item's hosts were slow at times, no more often than a link of these was down.
struct HeldUpByFlaps {
  Names flapping;
};

}  // namespace reason

namespace warning {

// It slowed nothing that was measured.
struct ShortOfProcessor {
  std::string host;
  cause::RankStarved starved;
};

}  // namespace warning
}  // namespace commgauge
