// The lines in which NCCL logs its transports and NICs.
#pragma once

#include <map>
#include <string_view>

#include "commgauge/results.hpp"

namespace commgauge {

// What one process's lines say.
class NcclLogReader {
 public:
  void read(std::string_view line);
  [[nodiscard]] Route route() const;

 private:
  void read_devices(std::string_view list, bool are_sockets);
  void read_connection(std::string_view way);

  Route route_{BackendKind::nccl, MemoryKind::cuda};
  std::map<std::pair<bool, int>, std::string> names_;  // by whether it is a socket, and its number
  std::map<int, bool> used_;                           // and whether it reached the GPU directly
};

}  // namespace commgauge
