// Which cards a host was built with for its compute traffic. No port's state or rate has a say, so
// a dead rail is as much a rail as a live one.
#pragma once

#include "analysis/diagnose/inspect/host_map.hpp"

namespace commgauge {

// Cards of one make that are placed alike.
struct CardSet {
  std::vector<NicPorts> cards;  // the ports of each. All have as many
  std::string link_layer;
  bool is_rdma = false;
  bool is_beside_gpus = false;  // they share PCIe switches with GPUs
  bool is_mixed = false;        // it took cards of another make to get an even count
  int lanes = 0;                // that the PCIe of one card can do; 0 if it is not known
  double pcie_GBps = 0;         // likewise

  [[nodiscard]] int size() const { return static_cast<int>(cards.size()); }
  // No host has that many cards for storage.
  [[nodiscard]] bool is_many() const { return size() >= 4; }
  [[nodiscard]] NicPorts ports() const;
};

// Whether hosts are built with that many rails. They are for 1, 2, 4, 8 or 16 with 8 GPUs.
bool is_even_count(int rails, int gpus);

// The sets that may hold the rails. There are several where none is plainly the best.
std::vector<CardSet> find_rail_cards(const HostMap& map);

}  // namespace commgauge
