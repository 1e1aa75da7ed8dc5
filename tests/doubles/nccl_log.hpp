// The lines that NCCL 2.28 writes under NCCL_DEBUG=INFO, in debug.cc and its transports.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "environment.hpp"
#include "fake_cluster.hpp"

namespace doubles {

// The settings are read once, at the first line.
inline void log_line(const std::string& level, const std::string& message) {
  static const std::string wanted(text("NCCL_DEBUG"));
  static const bool shows_set_up = text("NCCL_DEBUG_SUBSYS").empty() ||
                                   text("NCCL_DEBUG_SUBSYS").find("INIT") != std::string_view::npos;
  static std::FILE* const file =
      text("NCCL_DEBUG_FILE").empty() ? stdout : std::fopen(std::getenv("NCCL_DEBUG_FILE"), "w");
  if (level == "INFO" ? wanted != level || !shows_set_up : wanted.empty()) return;
  std::fprintf(file, "%sh%d:%d:%d [0] NCCL %s %s\n", level == "WARN" ? "\n" : "",
               host_of(static_cast<int>(world_rank())), getpid(), getpid(), level.c_str(),
               message.c_str());
  std::fflush(file);
}

inline void log_devices() {
  std::string list;
  for (int index = 0; const int nic : usable_nics(host_of(static_cast<int>(world_rank()))))
    list += " [" + std::to_string(index++) + "]mlx5_" + std::to_string(nic) + ":1/IB";
  if (list.empty()) log_line("INFO", "NET/IB : No device found.");
  log_line("INFO", list.empty() ? "NET/Socket : Using [0]eth0:192.0.2.1<0>"
                                : "NET/IB : Using" + list + " [RO]; OOB eth0:192.0.2.1<0>");
  log_line("INFO", list.empty() ? "Using network Socket" : "Using network IB");
}

// One end's line for a connection between two ranks of the job.
inline void log_connection(int from, int to) {
  const bool sends = from == world_rank();
  const auto end = [](int rank) {
    return std::to_string(rank) + '[' + std::to_string(gpu_of(rank)) + ']';
  };
  const std::string pair = " : " + end(from) + " -> " + end(to);
  if (host_of(from) == host_of(to)) {
    if (!sends) return;
    return log_line("INFO", has_nvlink(from, to) ? "Channel 00/1" + pair + " via P2P/CUMEM"
                                                 : "Channel 00" + pair + " via SHM/direct/direct");
  }
  const int own = sends ? from : to;
  const Exit exit = exit_of(own, to);
  const std::vector<int> nics = usable_nics(host_of(own));
  std::string way = nics.empty()
                        ? "Socket/0"
                        : "IB/" + std::to_string(std::ranges::find(nics, exit.nic) - nics.begin());
  if (exit.gpu != gpu_of(own)) way += '(' + std::to_string(own - gpu_of(own) + exit.gpu) + ')';
  log_line("INFO", "Channel 00/1" + pair + (sends ? " [send]" : " [receive]") + " via NET/" + way +
                       (has_gpu_direct(host_of(own)) ? "/GDRDMA" : "") + "/Shared");
}

}  // namespace doubles
