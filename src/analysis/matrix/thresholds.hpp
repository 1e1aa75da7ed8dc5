// The thresholds of the diagnosis beside its model, which has its own parameters. Their odd last
// digits keep a round figure, such as exactly half the rate, off the edge.
#pragma once

#include <cmath>

namespace commgauge {

// How far one speed lies below another.
struct Gap {
  double ratio = 1;  // of the faster to the slower

  // On the logarithmic scale of a Graph.
  [[nodiscard]] double log() const { return std::log(ratio); }
  // What the slower has, as a share of the faster.
  [[nodiscard]] constexpr double share() const { return 1 / ratio; }
};

constexpr Gap percent_below(double percent) { return {100 / (100 - percent)}; }
constexpr Gap times(double ratio) { return {ratio}; }

struct Thresholds {
  struct {
    double least_bad_share = 0.75;  // of some evidence, that must point at one host
  } host;

  // Pairs across switches, against pairs on one.
  struct {
    Gap worth_saying = percent_below(4.88);
    Gap oversubscribed = percent_below(20);       // a longer path alone costs less
    Gap deepest_oversubscription = times(11.02);  // fabrics are not built with more
  } uplinks;

  // A PCIe link that has trained down a generation or a width has half its speed. A GPU on the far
  // socket from its rank's memory loses less than this.
  Gap gpu_copies = percent_below(30);
  // A link against itself after the collectives. Three short rounds show only a plain fall.
  Gap closing = percent_below(40.2);

  // While all rails of a host send at once.
  struct {
    Gap against_alone = percent_below(24.8);  // two NICs on a link that is made for one lose 37%
    Gap across_rails = percent_below(50.3);   // against other ranks; collisions in the spine halve
  } all_rails;

  // The other sizes of a sweep, which are noisier than its largest.
  struct {
    Gap host = times(3.98);
    Gap pair = times(29.8);  // a log's row is a mean, which one late message can multiply
  } other_sizes;

  // Collectives, against the time that their links allow.
  struct {
    Gap most_operations = times(3);  // a slow host holds back all of them
    Gap one_operation = times(12);   // a library's algorithm for one can be several times off
    Gap out_of_order = times(9.9);   // a size against a larger one, or links against a ring
    // MPI copies and adds with the rank's own core, which reaches at least this.
    double core_GBps = 1;
    // A time this far above that of the smallest size is about bandwidth.
    double telling_growth = 3;
    // NCCL's rings take several times the latency of its smallest size. With this many, real
    // all-reduces of 64 MiB or more stay within twice what their rails allow, on up to 540 hosts.
    double latencies_on_rails = 4;
    Gap worth_a_warning = times(1.8);  // as when half of the NICs carry no ring
  } collectives;

  // Against --expect.
  struct {
    Gap below = percent_below(20);  // headers and protocol take up to a tenth of a healthy link
    // NCCL gives a lone peer too few channels to fill a NIC: 79 to 86% on healthy H100 hosts.
    double nccl_to_one_peer = 0.85;
    // Once one test has passed, what another may lack beyond that.
    Gap second_ring = percent_below(10);
    Gap second_test = percent_below(50);
    Gap still_rising = times(1.2);  // from the size before; the largest then shows no link's rate
    Gap wrong_unit = times(2.5);    // a mix-up of bits and bytes is eightfold
    // A port's own rate is no promise, so RDMA must lack this much more to fail. Less is a warning.
    Gap beyond_for_ports = percent_below(25);
    Gap beyond_from_host = percent_below(50);  // whose memory may lie on the far socket
  } expected;

  // A host's marks and pauses, against those of the usual host.
  struct {
    double least = 1000;
    Gap above_usual = times(10);
  } congestion;

  // Of a host's TCP segments. A healthy fabric loses next to none.
  double retransmitted_share = 1e-3;
  // To name the host that loses them. A receiver that is late to run causes a few as well.
  double lost_share = 6e-3;
};

inline constexpr Thresholds thresholds;

}  // namespace commgauge
