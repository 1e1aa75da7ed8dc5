// Hosts of many builds, in memory, of which it is known which ports are the rails.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "commgauge/hardware.hpp"

namespace commgauge::testing {

struct CardBuild {
  std::string board;
  std::string link_layer = "InfiniBand";
  std::vector<int> Gbps;  // of each port; 0 if it has no cable
  int lanes = 16;
};

struct HostBuild {
  enum class Pcie : std::uint8_t {
    root_bus,        // GPUs and rails are on the root bus, as in a virtual machine
    root_ports,      // every device has a root port of its own
    switch_per_gpu,  // as in a DGX H100
    switch_per_pair  // as in a DGX A100
  };

  int gpus = 8;
  Pcie pcie = Pcie::switch_per_gpu;
  CardBuild rail{"single", "InfiniBand", {400}};
  int rail_cards = 8;
  bool has_spares = false;  // each rail's card is followed by one without a cable
  std::vector<CardBuild> storage = {};
  bool is_storage_beside_gpus = false;
};

class BuiltHost {
 public:
  explicit BuiltHost(const HostBuild& build) : build_(build) {
    hardware.has_pci_list = true;
    for (int i = 0; i < build.gpus; ++i) {
      const std::string address = next_slot() + ".0";
      hardware.gpus.push_back({.address = address, .model = "GPU"});
      add_function(address, bridge_beside(i), "10de:2330", 16);
    }
    CardBuild spare = build.rail;
    std::ranges::fill(spare.Gbps, 0);
    const int cards = build.rail_cards * (build.has_spares ? 2 : 1);
    for (int i = 0; i < cards; ++i) {
      const bool is_spare = build.has_spares && i % 2 == 1;
      add_card(is_spare ? spare : build.rail, bridge_beside(i * build.gpus / cards), true);
    }
    const auto count = static_cast<int>(build.storage.size());
    for (int i = 0; const CardBuild& card : build.storage) {
      add_card(
          card,
          build.is_storage_beside_gpus ? bridge_beside(i++ * build.gpus / count) : add_bridge(""),
          false);
    }
  }

  // A host that started with the rail dead has counted no loss of its link.
  void kill(const std::string& name, bool was_up = false) {
    Port& port = std::ranges::find(hardware.nics, name, &Device::name)->ports.at(0);
    port = port_of(port.link_layer, 0);
    if (was_up) port.errors = Facts{{"link_downed", "1"}};
  }

  Hardware hardware;
  std::vector<std::string> rails;

 private:
  static Port port_of(const std::string& link_layer, int Gbps) {
    return {.state = Gbps > 0 ? "ACTIVE" : "DOWN",
            .physical_state = Gbps > 0 ? "LinkUp" : "Polling",
            .rate = fmt::format("{} Gb/sec", Gbps > 0 ? Gbps : 10),
            .link_layer = link_layer,
            .errors = Facts()};
  }

  std::string next_slot() { return fmt::format("0000:{:02x}:00", ++buses_); }

  void add_function(const std::string& address, const std::string& bridge, const std::string& id,
                    int lanes) {
    hardware.pci.push_back({address, bridge, id, "driver", 32, 32, lanes, lanes});
  }

  std::string add_bridge(const std::string& above) {
    std::string address = next_slot() + ".0";
    add_function(address, above, "", 16);
    return address;
  }

  std::string bridge_beside(int gpu) {
    if (build_.pcie == HostBuild::Pcie::root_bus) return "";
    if (build_.pcie == HostBuild::Pcie::root_ports || build_.gpus == 0) return add_bridge("");
    std::string& upstream =
        switches_[build_.pcie == HostBuild::Pcie::switch_per_gpu ? gpu : gpu / 2];
    if (upstream.empty()) upstream = add_bridge(add_bridge(""));
    return add_bridge(upstream);
  }

  void add_card(const CardBuild& card, const std::string& bridge, bool is_for_rails) {
    const std::string slot = next_slot();
    for (int function = 0; const int Gbps : card.Gbps) {
      const std::string address = fmt::format("{}.{}", slot, function++);
      const std::string name = fmt::format("mlx5_{}", hardware.nics.size());
      add_function(address, bridge, "15b3:1021", card.lanes);
      hardware.nics.push_back({.name = name,
                               .address = address,
                               .model = "MT4129",
                               .board = card.board,
                               .ports = {port_of(card.link_layer, Gbps)},
                               .is_rdma = true});
      if (is_for_rails && Gbps > 0) rails.push_back(name);
    }
  }

  HostBuild build_;
  std::map<int, std::string> switches_;
  int buses_ = 0;
};

inline HostBuild random_build(std::mt19937& random) {
  const auto one_of = [&](std::initializer_list<int> values) {
    return std::data(values)[random() % values.size()];
  };
  HostBuild build{.gpus = one_of({0, 1, 2, 4, 4, 8, 8, 8, 8}),
                  .pcie = static_cast<HostBuild::Pcie>(random() % 4)};
  build.rail_cards =
      std::max(1, build.gpus == 0 ? one_of({1, 1, 2}) : build.gpus / one_of({1, 1, 1, 2, 2, 4, 8}));
  build.has_spares = 2 * build.rail_cards == build.gpus && random() % 3 == 0;
  const int Gbps = one_of({200, 400});
  if (random() % 3 == 0) build.rail.link_layer = "Ethernet";
  build.rail.Gbps = {Gbps};
  if (random() % 3 == 0) {
    build.rail.board = "dual";
    build.rail.Gbps.push_back(one_of({0, Gbps}));
  }
  const int storage_Gbps = one_of({100, Gbps});
  CardBuild card = build.rail;
  if (const int make = one_of({0, 1, 2}); make == 1) {
    card = {"storage", random() % 2 == 0 ? "Ethernet" : build.rail.link_layer, {0, 0}};
  } else if (make == 2) {
    card = {"management", "Ethernet", {0, 0}, 8};
  }
  for (int left = one_of({0, 1, 2, 2, 3}); left > 0; --left) {
    for (std::size_t i = 0; i < card.Gbps.size(); ++i)
      card.Gbps[i] = random() % 4 >= (i == 0 ? 3U : 1U) ? 0 : card.lanes == 8 ? 25 : storage_Gbps;
    build.storage.push_back(card);
  }
  build.is_storage_beside_gpus = random() % 4 == 0;
  return build;
}

}  // namespace commgauge::testing
