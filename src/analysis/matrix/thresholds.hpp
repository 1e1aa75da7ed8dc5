// The thresholds of the diagnosis, in the units of the table in docs/diagnosis.md. Their odd last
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

// The smallest shortfalls that are faults, however quiet the data is.
template <class Amount>
struct LimitsIn {
  Amount host;      // or one rail of it, against its tier. Many pairs show it, so it is the finest
  Amount pair;      // against its tier. One measurement shows it, so it needs more
  Amount uplink;    // against other uplinks
  Amount rail;      // against other rails, which may lie at other distances from the CPUs
  Amount distance;  // no fault: what lying on another switch can cost a healthy host
};

struct Thresholds {
  // Healthy links of one kind agree within a few percent.
  LimitsIn<Gap> bandwidth{percent_below(9.06), percent_below(22.1), percent_below(16.5),
                          percent_below(25.2), percent_below(13.9)};
  // Every hop and metre of cable adds to latency, so healthy pairs differ far more.
  LimitsIn<Gap> latency{times(1.699), times(1.804), times(3.004), times(2.01), times(2.51)};

  // Between the cores of one host, shared caches and sockets make healthy pairs differ severalfold.
  struct {
    LimitsIn<Gap> bandwidth{percent_below(45.1), percent_below(57.3), percent_below(75.3),
                            percent_below(50.3), percent_below(66.7)};
    LimitsIn<Gap> latency{times(5.47), times(6.69), times(9.97), times(9.97), times(9.97)};
    // Two ranks have only each other to go by, and other load on their cores falls unevenly.
    Gap only_pair = times(10);
  } through_caches;

  // Longer round trips go through the kernel, and double or halve with where it runs the ranks.
  struct {
    double from_us = 5;
    Gap least = times(4);
    Gap beyond_scatter = times(2.5);  // on busy cores, they differ by far more
  } through_kernel;

  // Noise raises the limits of hosts and pairs.
  struct {
    // In standard deviations. A cluster has about as many hosts to test as the root of its pairs.
    double host_deviations = 4.5;
    double pair_deviations = 5.5;
    double look_deviations = 2.5;  // under a light load, where one good look of several clears
    // No noise excuses about half the bandwidth for a host, or a third for a pair.
    Gap most_for_host = percent_below(45.1);
    Gap most_for_pair = percent_below(66.7);
  } noise;

  // What tells a host from its paths.
  struct {
    double least_bad_share = 0.75;  // of its pairs; the rest may have been lucky, or limited anyway
    // Once one direction is at fault, the other needs only this part of the limit.
    double second_direction = 0.6;
    // A host this much faster one way than the other shows what its peers can take.
    Gap proves_better = times(1.733);
    Gap worth_a_warning = percent_below(3.87);
    double beyond_spread = 3.5;  // for that, in standard deviations of the hosts
  } host;

  // The chances that faults which come and go are misjudged, in a whole cluster.
  struct {
    double flapping_host = 1e-3;  // a healthy host is blamed, which drains it
    double flapping_pair = 0.05;  // a healthy pair is blamed
    double cleared_end = 0.02;    // a flapping host is taken for one of its paths
    double slow_host = 2e-4;  // among few pairs, the slow ones of a noisy fabric meet in one host
    double one_rail = 0.02;   // NICs that fail by themselves are put down to one leaf
    double failing_host = 0.01;  // scattered failures are put down to one host
  } chance;

  // Slow pairs that have no host or switch in common.
  struct {
    // Broken paths are rare: up to this many, or a few more among very many pairs.
    double few = 4;
    double most = 16;
    // Two flows on one uplink lose this much. Three or more meet only where two often do.
    Gap lightest_collision = percent_below(30.2);
    Gap two_flows = times(2.6);
    Gap deepest_collision = times(5.02);
    // Noise has a heavy tail if many pairs lie this far out, though short of the limit.
    double tail_deviations = 3.7;
    Gap least_tail = percent_below(4.88);
    double chance = 1e-4;  // that the worst pairs of a tail are blamed
  } scatter;

  // Learning which hosts share a switch.
  struct {
    Gap top_tier = percent_below(11.3);    // pairs this near the fastest set that tier's level
    Gap same_level = percent_below(5.82);  // healthy pairs of one tier differ by this much
    Gap narrowest = percent_below(6.76);   // a smaller gap between two tiers is noise
    Gap plain = percent_below(22.1);       // a gap this clean needs no majority to be believed
    double deviations = 6;                 // of the gap; the groups were picked for being fast
  } tiers;

  // Pairs across switches, against pairs on one.
  struct {
    Gap worth_saying = percent_below(4.88);
    Gap oversubscribed = percent_below(20);  // a longer path alone costs less
    // Alone, a pair has all of an uplink, and no sound uplink is slower than a host.
    Gap slow_alone = percent_below(30.2);
    Gap deepest_oversubscription = times(11.02);  // fabrics are not built with more
  } uplinks;

  // Pairs far above their tier may be the only healthy ones.
  struct {
    Gap least = times(1.994);
    Gap beyond_pair_limit = times(1.35);  // so that noise alone does not reach it
    Gap more_for_one = times(2.46);       // a lone pair can owe its latency to where it lies
  } fast_pairs;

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
