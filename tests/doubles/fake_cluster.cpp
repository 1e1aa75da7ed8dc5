#include "fake_cluster.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <span>
#include <sstream>

#include "environment.hpp"

namespace doubles {
namespace {

constexpr double nic_GBps = 24.25;
constexpr double switch_GBps = 63;
constexpr double socket_GBps = 1.2;
constexpr double nvlink_GBps = 200;
constexpr double through_host_GBps = 15;
// Two channels reach 85% of a NIC, as in public logs of nccl-tests.
constexpr double net_channel_GBps = 10.6;
constexpr double nvlink_channel_GBps = 25;
constexpr int socket = -1;
constexpr std::size_t most_ranks = 256;

int gpus_per_host() { return static_cast<int>(number("RANKS_PER_HOST", 1 << 20)); }

// The number that follows these in a fault of this kind, or 0.
std::optional<int> fault(std::string_view kind, int host, const std::vector<int>& place = {}) {
  std::istringstream faults{std::string(text("FAKE_CLUSTER"))};
  for (std::string one; std::getline(faults, one, ',');) {
    std::ranges::replace(one, ':', ' ');
    std::istringstream words(one);
    std::string name;
    std::vector<int> numbers;
    words >> name;
    for (int value = 0; words >> value;) numbers.push_back(value);
    numbers.resize(place.size() + 2);
    if (name == kind && (numbers[0] == host || numbers[0] == -1) &&
        std::equal(place.begin(), place.end(), numbers.begin() + 1))
      return numbers.back();
  }
  return std::nullopt;
}

// Its own, else the other one on its switch, else the first.
int nic_of(int host, int gpu) {
  const std::vector<int> nics = usable_nics(host);
  for (const int nic : {gpu, gpu / 2 * 2 + 1 - gpu % 2}) {
    if (std::ranges::count(nics, nic) > 0) return nic;
  }
  return nics.empty() ? socket : nics.front();
}

// Ranks on two cores do not overlap in real time as they would on a cluster. So flows share a link
// if they belong to the same piece of work, which the shim counts by the meetings between pieces.
struct Flow {
  std::atomic<long> piece;
  std::atomic<int> peer;
};

long current_piece() {
  static const auto count = reinterpret_cast<long (*)()>(dlsym(RTLD_DEFAULT, "doubles_meetings"));
  return count() + 10;
}

std::span<Flow> flows() {
  static Flow* const shared = [] {
    const std::string name = ".flows-" + std::to_string(getppid());
    const int file = open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || ftruncate(file, most_ranks * sizeof(Flow)) != 0) std::abort();
    return static_cast<Flow*>(
        mmap(nullptr, most_ranks * sizeof(Flow), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  }();
  return {shared, most_ranks};
}

// The rate that is left for one of the flows that go through these NICs of a host, one way.
double share_of(int host, int nic, const std::vector<int>& busy) {
  const auto on_nic = static_cast<double>(std::ranges::count(busy, nic));
  if (nic == socket) return socket_GBps / on_nic;
  const auto on_switch =
      static_cast<double>(std::ranges::count(busy, nic / 2, [](int other) { return other / 2; }));
  const double direct = has_gpu_direct(host) ? nic_GBps : through_host_GBps;
  return std::min(
      direct * fault("slow_nic", host, {nic}).value_or(100) / 100 / on_nic,
      switch_GBps * fault("narrow_switch", host, {nic / 2}).value_or(100) / 100 / on_switch);
}

std::vector<int> nics_of_all(int host) {
  std::vector<int> nics(static_cast<std::size_t>(gpus_per_host()));
  for (int gpu = 0; int& nic : nics) nic = nic_of(host, gpu++);
  return nics;
}

}  // namespace

bool has_cluster() { return !text("FAKE_CLUSTER").empty(); }
int host_of(int rank) { return rank / gpus_per_host(); }
int gpu_of(int rank) { return rank % gpus_per_host(); }

std::vector<int> usable_nics(int host) {
  std::vector<int> nics;
  if (!has_cluster() || number("NCCL_IB_DISABLE", 0) != 0 || fault("no_verbs", host)) return nics;
  const std::string_view chosen = text("NCCL_IB_HCA");
  for (int nic = 0; nic < gpus_per_host(); ++nic) {
    const bool is_chosen =
        chosen.empty() || chosen.find("mlx5_" + std::to_string(nic)) != std::string_view::npos;
    if (is_chosen && !fault("port_down", host, {nic})) nics.push_back(nic);
  }
  return nics;
}

// With PXN, a message changes rail over NVLink before it leaves its host.
Exit exit_of(int rank, int peer) {
  const int host = host_of(rank);
  const bool changes_rail = number("NCCL_PXN_DISABLE", 0) == 0 && !usable_nics(host).empty();
  const int gpu = gpu_of(changes_rail ? peer : rank);
  return {nic_of(host, gpu), gpu};
}

bool has_gpu_direct(int host) { return !usable_nics(host).empty() && !fault("no_gpudirect", host); }

bool has_nvlink(int rank, int peer) {
  const int host = host_of(rank);
  return number("NCCL_P2P_DISABLE", 0) == 0 &&
         !fault("lost_nvlink", host, {gpu_of(rank), gpu_of(peer)}) &&
         !fault("lost_nvlink", host, {gpu_of(peer), gpu_of(rank)});
}

bool delivers(int from, int to) {
  if (!has_cluster() || host_of(from) == host_of(to)) return true;
  const Exit out = exit_of(from, to);
  return !fault("black_hole", host_of(from), {out.nic}) &&
         !fault("black_hole", host_of(to), {exit_of(to, to).nic}) &&
         (out.gpu == gpu_of(to) || !fault("no_spine", host_of(from)));
}

void post_flow(int peer) {
  Flow& own = flows()[static_cast<std::size_t>(world_rank())];
  own.peer = peer;
  own.piece = current_piece();
}

double flow_GBps(int from, int to, int channels, bool all_send) {
  if (host_of(from) == host_of(to)) {
    return has_nvlink(from, to) ? std::min(nvlink_GBps, channels * nvlink_channel_GBps)
                                : through_host_GBps;
  }
  const int out = exit_of(from, to).nic;
  const int in = exit_of(to, to).nic;
  std::vector<int> leaving = all_send ? nics_of_all(host_of(from)) : std::vector{out};
  std::vector<int> arriving = all_send ? nics_of_all(host_of(to)) : std::vector{in};
  for (int rank = 0; !all_send && rank < static_cast<int>(most_ranks); ++rank) {
    const Flow& flow = flows()[static_cast<std::size_t>(rank)];
    const int peer = flow.peer;
    if (rank == from || flow.piece < current_piece() - 2 || host_of(rank) == host_of(peer))
      continue;
    if (host_of(rank) == host_of(from)) leaving.push_back(exit_of(rank, peer).nic);
    if (host_of(peer) == host_of(to)) arriving.push_back(exit_of(peer, peer).nic);
  }
  return std::min({channels * net_channel_GBps, share_of(host_of(from), out, leaving),
                   share_of(host_of(to), in, arriving)});
}

// Each ring takes an equal part, so the slowest NIC sets the pace. They avoid one lost NVLink.
double ring_GBps(const std::vector<int>& ranks) {
  double rate = number("NCCL_P2P_DISABLE", 0) == 0 ? nvlink_GBps : through_host_GBps;
  if (host_of(ranks.front()) == host_of(ranks.back())) return rate;
  for (const int rank : ranks) {
    const int host = host_of(rank);
    const double rings = fault("one_ring", host) ? 1 : gpus_per_host();
    rate = std::min(rate, rings * share_of(host, exit_of(rank, rank).nic, nics_of_all(host)));
  }
  return rate;
}

}  // namespace doubles
