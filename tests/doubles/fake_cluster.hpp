// The hosts that the double of NCCL runs on, as tests/support/gpu_host.hpp describes them to sysfs:
// NVLink between all GPUs, a NIC for each, and a PCIe switch for every two NICs.
//
// FAKE_CLUSTER lists the faults, with commas between. A host of -1 stands for every host.
//
//   healthy
//   slow_nic:HOST:RAIL:PERCENT    narrow_switch:HOST:SWITCH:PERCENT   lost_nvlink:HOST:GPU:GPU
//   port_down:HOST:RAIL           black_hole:HOST:RAIL                no_spine:HOST
//   no_verbs:HOST                 no_gpudirect:HOST                   one_ring:HOST
//
// Without it, everything takes doubles::transfer_seconds().
#pragma once

#include <string>
#include <vector>

namespace doubles {

bool has_cluster();
int host_of(int rank);
int gpu_of(int rank);

// What NCCL finds on a host, in the order in which it numbers them. None means sockets.
std::vector<int> usable_nics(int host);
// The rail of the NIC that carries a rank's traffic to a peer, and the GPU that it passes through.
struct Exit {
  int nic;
  int gpu;
};
Exit exit_of(int rank, int peer);
bool has_gpu_direct(int host);
bool has_nvlink(int rank, int peer);
bool delivers(int from, int to);

// Says that this rank is sending to `peer` in the current piece of work.
void post_flow(int peer);
// With what the other ranks have posted, or with every rank of both hosts sending.
double flow_GBps(int from, int to, int channels, bool all_send = false);
// The bus bandwidth of rings through these ranks.
double ring_GBps(const std::vector<int>& ranks);

// Far below a real one, so that sizes which a test can move already show bandwidth.
inline constexpr double latency_s = 0.02e-6;

}  // namespace doubles
