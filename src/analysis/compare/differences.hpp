// What sets two sets of results apart, other than their times.
#pragma once

#include <map>
#include <set>

#include "analysis/compare/device_facts.hpp"

namespace commgauge {

// One thing that a launch records about where and how it ran.
struct SetUpItem {
  enum class Kind : std::uint8_t { cores, devices, gpu, hosts, nic_firmware, own_version, named };

  Kind kind = Kind::named;
  std::string name;  // of a library, a setting or a fact of the network

  [[nodiscard]] bool is_hardware() const { return kind <= Kind::hosts; }
  auto operator<=>(const SetUpItem&) const = default;
};

// The values that each item has on any rank of any launch.
struct SetUp {
  std::map<SetUpItem, std::set<std::string>> values;
  bool is_whole = false;  // else an item that it does not mention may be there
  DevicesByHost devices;
};

struct SetUpDifference {
  // Of a long list, only the part that the other side lacks is kept.
  struct Values {
    std::vector<std::string> kept;
    std::size_t shared = 0;  // the rest
  };

  SetUpItem item;
  Values before;
  Values after;
  std::optional<DeviceDifference> of_devices;  // in place of the values
};

SetUp set_up_of(const Results& results);
std::vector<SetUpDifference> differences_between(const SetUp& before, const SetUp& after);

}  // namespace commgauge
