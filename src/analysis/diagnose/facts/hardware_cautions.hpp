// What costs speed or foretells a fault, though a host can work with it.
#pragma once

#include "analysis/diagnose/facts/devices.hpp"

namespace commgauge {
namespace caution {

struct AcsOn {
  Names bridges;
  Names ports;  // whose traffic they redirect

  bool operator==(const AcsOn&) const = default;
};
struct NoPeerMemory {};
struct MixedGpus {
  std::size_t alike = 0;
  std::size_t count = 0;
};
struct OddRails {
  enum class Item : std::uint8_t { gid_type, ip_interface, mtu, firmware };

  Item item = Item::firmware;
  Names ports;
  std::string value;
  std::string usual;
};
struct FarNics {
  struct Gpu {
    std::string address;
    int numa_node = 0;

    bool operator==(const Gpu&) const = default;
  };
  std::vector<Gpu> gpus;
};
struct NicWithoutRdma {
  std::string port;
};
struct StuckCounters {
  DeviceName device;
  Facts counters;
};
struct NarrowLink {
  std::string address;
  PcieMode link;
  double carried_GBps = 0;
  double needed_GBps = 0;
  Names ports;

  bool operator==(const NarrowLink&) const = default;
};
struct SparePortWentDown {
  std::string port;
};
struct LittleLockedMemory {
  Bytes limit = 0;
};
struct NoRdma {};
struct OldErrors {
  DeviceName device;
  Facts counters;
};

}  // namespace caution

// For a cluster they are listed in this order.
using Caution =
    std::variant<caution::AcsOn, caution::NoPeerMemory, caution::MixedGpus, caution::OddRails,
                 caution::FarNics, caution::NicWithoutRdma, caution::StuckCounters,
                 caution::NarrowLink, caution::SparePortWentDown, caution::LittleLockedMemory,
                 caution::NoRdma, caution::OldErrors>;

namespace warning {

struct CautionOnHosts {
  Caution caution;  // of the first. The rest have one of its kind
  Names hosts;
};

}  // namespace warning
}  // namespace commgauge
