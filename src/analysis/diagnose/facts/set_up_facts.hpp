// Ranks that are set up unlike the rest, and counters that rose while they ran.
#pragma once

#include "analysis/diagnose/facts/scope.hpp"

namespace commgauge {

// Something that should be the same everywhere.
struct SetUpName {
  enum class Kind : std::uint8_t {
    recorded,  // a library, a setting or a fact of the network, by its name in the results
    gid_type,
    firmware,  // of the model of that name
    module
  };

  Kind kind = Kind::recorded;
  std::string name = {};

  // Stand in for a value.
  static constexpr std::string_view unset = "unset";
  static constexpr std::string_view loaded = "loaded";  // a module that has no version

  auto operator<=>(const SetUpName&) const = default;
};

namespace warning {

struct OddSetUp {
  SetUpName item;
  Names value;  // several where the devices of one host differ
  Names usual;
  Names holders;  // hosts, or endpoints if there is one host
};
struct SharedCores {
  Names endpoints;
};
struct StarvedNcclThread {
  Names endpoints;
};
struct BoundFarFromGpu {
  Names endpoints;
};
struct UnreadableSetUp {
  Names hosts;
  Names names;  // as the results have them
  bool lacks_binding = false;
};
struct CounterRose {
  struct Rise {
    std::string host;
    double count = 0;
  };
  std::string counter;
  std::vector<Rise> rises;  // the largest first
};
struct LossTowardsHost {
  std::string host;
  double retransmitted = 0;
};
struct Retransmissions {
  struct Sender {
    std::string host;
    double retransmitted = 0;
    double sent = 0;
  };
  std::vector<Sender> senders;  // the worst first
};

}  // namespace warning
}  // namespace commgauge
