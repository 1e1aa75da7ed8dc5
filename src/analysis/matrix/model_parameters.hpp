// The parameters of the model. Their odd last digits keep a round figure, such as exactly half the
// rate, off the edge. docs/reference/findings.md gives those that users meet.
#pragma once

#include "analysis/matrix/thresholds.hpp"

namespace commgauge {

// The smallest shortfalls that are faults, however quiet the data is.
template <class Amount>
struct LimitsIn {
  Amount nic;       // many pairs show it, so it is the finest
  Amount pair;      // one measurement shows it, so it needs more
  Amount uplink;    // against the other uplinks
  Amount rail;      // against the other rails, which may lie at other distances from the CPUs
  Amount distance;  // no fault: what lying on another switch can cost a healthy host
};

struct ModelParameters {
  // Healthy links of one kind agree within a few percent.
  LimitsIn<Gap> bandwidth{percent_below(9.06), percent_below(22.1), percent_below(16.5),
                          percent_below(25.2), percent_below(13.9)};
  // Every hop and metre of cable adds to latency, so healthy pairs differ far more.
  LimitsIn<Gap> latency{times(1.699), times(1.804), times(3.004), times(2.01), times(2.51)};
  // Between the cores of one host, shared caches and sockets make healthy pairs differ severalfold.
  LimitsIn<Gap> bandwidth_in_memory{percent_below(45.1), percent_below(57.3), percent_below(75.3),
                                    percent_below(50.3), percent_below(66.7)};
  LimitsIn<Gap> latency_in_memory{times(5.47), times(6.69), times(9.97), times(9.97), times(9.97)};
  // Two ranks have only each other to go by, and other load on their cores falls unevenly.
  Gap only_pair_in_memory = times(10);
  // A smaller loss of a NIC is not worth a warning.
  Gap slight_loss = percent_below(3.87);

  // Longer round trips go through the kernel, and double or halve with where it runs the ranks.
  struct {
    double from_us = 5;
    Gap least = times(4);
    Gap beyond_scatter = times(2.5);  // on busy cores, they differ by far more
  } through_kernel;

  struct {
    double least = 0.01;             // as a standard deviation; made-up data has none at all
    double outliers = 0.02;          // the share of healthy readings that may lie anywhere
    double port_deviations = 4.5;    // a cluster has about as many NICs as the root of its pairs
    double spread_deviations = 3.5;  // of the healthy ports themselves, which differ a little
    double pair_deviations = 5.5;
    double most_spread = 0.04;  // of those; ports that differ by more are not all healthy
    // No noise excuses about half the bandwidth for a NIC, or a third for a pair.
    Gap most_for_port = percent_below(45.1);
    Gap most_for_pair = percent_below(66.7);
    Gap same_level = percent_below(5.82);  // healthy pairs of one kind differ by this much
    // It has a heavy tail if this share of the flows lie beyond it, though short of the limit.
    double in_a_tail = 0.0014;
    Gap beyond_a_tail = times(8);
  } noise;

  struct {
    Gap two_flows = times(2.6);  // with noise; more are taken to meet only where two are seen to
    Gap deep = times(5.02);      // few collisions go further
    double in_one_pile = 0.8;    // of the slow flows, at one speed
    double seldom = 0.05;        // a depth that this share of the flows reach
  } collisions;

  // The chance, in a whole cluster, that something healthy is named. It sets the price of a fault.
  struct {
    double port = 1e-4;
    double one_more_port = 0.01;  // among many that are slow. It is named with a doubt
    double flapping_host = 1e-3;
    double flapping_pair = 0.05;
    double cleared_end = 0.02;  // a flapping host is taken for one of its paths
    double one_rail = 0.02;     // NICs that fail by themselves are put down to one leaf
  } chance;

  struct {
    std::size_t smallest_unknown_leaf = 4;  // in ports that are in use
    std::size_t usual_leaf = 16;
    std::size_t largest_leaf = 32;
    double uneven_leaves = 1.75;  // a group so much larger than the next may be several leaves
    // Alone, a pair has all of an uplink, and no sound uplink is slower than a host.
    Gap slow_alone = percent_below(30.2);
    // Broken paths are rare. More of them than this have a cause in common.
    std::size_t few_pairs = 4;
    // A pair that is this far above all others may be the only healthy one.
    Gap fast_pair = times(1.41);
  } fabric;
};

inline constexpr ModelParameters parameters;

// Whether an endpoint that met so many of its peers must have met one of its own leaf.
constexpr bool are_nearly_all(std::size_t met, std::size_t peers) {
  return met + parameters.fabric.smallest_unknown_leaf - 1 > peers && 4 * met >= 3 * peers;
}

}  // namespace commgauge
