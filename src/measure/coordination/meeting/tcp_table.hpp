// What the kernel says of the TCP connections of this host, or of this container's network.
#pragma once

#include <sys/types.h>

#include <vector>

#include "measure/coordination/meeting/socket.hpp"

namespace commgauge {

// Nothing if that end is on another host.
std::optional<uid_t> user_at_other_end(const Socket& line);
// Those of this host at which anyone is connected to that port.
std::vector<std::string> addresses_in_use(int port);

}  // namespace commgauge
