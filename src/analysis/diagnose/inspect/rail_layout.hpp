// Which ports of a host are its rails, which rails are out, and what cannot be told.
#pragma once

#include <cstdint>

#include "analysis/diagnose/facts/hardware_coverage.hpp"
#include "analysis/diagnose/inspect/nic_port.hpp"

namespace commgauge {

// Rails that the host is built to have, and that are not up.
struct LackingRails {
  enum class Reason : std::uint8_t {
    named,       // by the user
    others_up,   // most of the cards like them are up
    uneven,      // no host is cabled with as many as are up
    were_up,     // each of them has had a link
    storage_up,  // the host is on InfiniBand, but by none of the cards beside its GPUs
  };

  Reason reason = Reason::others_up;
  int count = 0;
  int due = 0;        // the rails that the whole host is taken to have
  NicPorts suspects;  // more than `count` if some are spare, and fewer if a card is gone
  std::string pcie_switch;
  std::vector<const Device*> gpus;   // behind that switch
  std::optional<int> settling_nics;  // the --nics by which a user says that the host is built so
};

struct UnclearRails {
  using Reason = RailQuestion::Kind;

  Reason reason = Reason::idle;
  NicPorts ports;
  std::optional<int> settling_nics;  // as above; empty if storage ports could make up any count
  bool is_usual_build = false;       // hosts that all look so were most likely built so
};

struct RailLayout {
  std::optional<NicPort> typical;  // of `up`
  NicPorts up;                     // with those that cannot be read
  NicPorts idle;                   // in a rail's place, and down, slower or on another link layer
  NicPorts second_ports;           // of the rails' cards, where those are not rails too
  int cards = 0;
  bool has_rivals = false;  // cards of several kinds could be the rails
  std::vector<LackingRails> lacking;
  std::vector<UnclearRails> unclear;
  std::vector<std::string> unknown_names;  // of those that the user gave
};

class HostMap;

RailLayout infer_rail_layout(const HostMap& map);
RailLayout named_rail_layout(const HostMap& map, const std::vector<std::string>& names);

}  // namespace commgauge
