// What each port can carry. A port is a NIC, or the uplinks of a leaf. A flow reaches the least of
// what its two ports and its path allow, so a port is as good as its best flows, and is slow only
// if a cap on it explains its flows so much better that it pays the price of a fault.
#pragma once

#include <array>

#include "analysis/diagnose/model/flows.hpp"

namespace commgauge {

using PortIndex = std::uint32_t;

// Flows of one kind have like speeds when nothing is wrong.
enum class FlowKind : std::uint8_t {
  usual,
  inside_a_leaf,
  lightly_loaded,
  retested_alone,
  left_out
};

struct PortProblem {
  std::vector<PortIndex> port_of;  // by node
  std::size_t ports = 0;
  Speeds speeds;  // by flow, against the standard of these ports
  std::vector<FlowKind> kinds;
  double limit = 0;       // the least loss that is a fault
  double least_loss = 0;  // that is reported at all
  bool are_nics = false;  // then one that met all its peers has met those of its own leaf
};

// What a port sends, or what it receives.
struct Side {
  FlowIndices flows;
  SpeedLevel ceiling;
  bool is_proven = false;  // it has reached the standard
  bool is_slow = false;
  bool met_all = false;          // of its peers
  bool never_reached = false;    // the standard, for all that
  bool is_scaled = false;        // its flows all lose one share, and do not stop at a cap
  bool has_an_odd_flow = false;  // that a healthy port hardly ever reads
  double loss = 0;
  double gain = 0;            // in the logarithm of the likelihood, by that loss
  std::size_t witnesses = 0;  // flows at its ceiling whose other port has done better
};

struct PortFit {
  std::array<Side, 2> sides;    // sending and receiving; only the first if flows have no direction
  bool pays_its_price = false;  // by its own gain, whatever else is slow
  bool is_fault = false;        // else what is slow is slightly so
  bool is_far_off = false;      // a fault, or else within a wide tolerance only

  [[nodiscard]] bool is_slow() const { return sides[0].is_slow || sides[1].is_slow; }
  [[nodiscard]] const Side& plainest() const {
    return sides.at(sides[1].is_slow && (!sides[0].is_slow || sides[1].gain > sides[0].gain) ? 1
                                                                                             : 0);
  }
};

class Capacities {
 public:
  Capacities(const Flows& flows, PortProblem problem);

  [[nodiscard]] const PortFit& operator[](PortIndex port) const { return ports_[port]; }
  [[nodiscard]] std::array<const Side*, 2> sides_of(const Flow& flow) const;
  // The share of healthy flows that read about this speed.
  [[nodiscard]] double share_near(double speed) const;
  [[nodiscard]] double share_above(double speed) const { return healthy_[0].share_above(speed); }
  // From which a cap on any port would have been found. It is infinite if none need be.
  [[nodiscard]] double smallest_loss_found(bool retests_until_proven) const;

 private:
  struct Look {
    double speed = 0;
    double peer_ceiling = 0;
    const SpeedDensity* healthy = nullptr;
  };
  using Looks = std::vector<Look>;

  void find_ceilings();
  void learn_healthy_speeds();
  [[nodiscard]] bool is_standard_sure() const;
  [[nodiscard]] bool is_usual(const Side& side) const;
  [[nodiscard]] bool may_be_distance(double speed) const;
  [[nodiscard]] const Component& part_of(const Side& side) const;
  [[nodiscard]] bool met_all(const Side& side, std::size_t on_the_other_side) const;
  [[nodiscard]] Looks looks_at(const Side& side) const;
  [[nodiscard]] double limit_for(double limit, std::size_t flows) const;
  void fit_cap(Side& side, const Looks& looks) const;
  void fit_scale(Side& side, const Looks& looks) const;
  void fit(PortFit& port) const;
  void judge(PortFit& port, double price, std::size_t least_peers) const;
  [[nodiscard]] double deepest_cap_missed(const Side& side) const;

  const Flows& flows_;
  PortProblem problem_;
  std::vector<PortFit> ports_;
  std::vector<SpeedDensity> healthy_;  // by kind
  double price_ = 0;                   // of a fault
  double margin_ = 0;                  // by which one ceiling is plainly above another
  double spread_ = 0;                  // of the ceilings of healthy ports
  double highest_ = 0;                 // the standard, or what most ports reach if that is more
  bool is_standard_sure_ = false;
};

}  // namespace commgauge
