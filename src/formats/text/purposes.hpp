// Files of release 0.1.0 do not say which of their records are probes.
#pragma once

#include <span>

#include "commgauge/record.hpp"

namespace commgauge {

// That release gave a probe no method, and a size only if it tried large messages.
inline void infer_purposes(std::span<Record> records) {
  for (Record& record : records) {
    if (record.purpose != Purpose::measurement || record.status == Status::ok) continue;
    const RecordMethod& method = *record.method;
    if (record.src.empty() || !record.nodes || !method.tool.empty() || method.timing) continue;
    const bool is_ping = record.op == Operation::latency && !method.concurrent;
    const bool timed_out = record.status == Status::timeout;
    if (record.bytes > 0) {
      if (is_ping && timed_out) record.purpose = Purpose::mtu_probe;
    } else if (timed_out || (is_ping && record.status == Status::skipped)) {
      record.purpose = Purpose::reachability_probe;
    }
  }
}

}  // namespace commgauge
