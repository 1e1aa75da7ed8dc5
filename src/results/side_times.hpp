// A record may hold a second figure that matters. As a record of its own, it is compared and
// followed like any time.
#pragma once

#include <algorithm>
#include "commgauge/record.hpp"

namespace commgauge {

// The 99th percentile under load; or a collective together with as much computation, which is the
// more the less of it is hidden.
inline std::optional<Record> side_time_of(const Record& record) {
  const bool has_tail = record.congestion == CongestionRole::loaded && record.p99_us > 0;
  if (!record.time_us || (!has_tail && !record.overlap)) return std::nullopt;
  Record side = record;
  double exposed_us = *record.time_us * (1 - std::min(record.overlap.value_or(0), 1.0F));
  // The share stops at 0, and the two together can take far longer than one after the other.
  if (record.overlap == 0 && record.overall_us && record.compute_us)
    exposed_us = std::max<double>(*record.overall_us - *record.compute_us, exposed_us);
  side.time_us = has_tail ? record.p99_us.value_or(0) : *record.time_us + exposed_us;
  side.time_low_us = side.time_high_us = std::nullopt;
  side.overlap.reset();
  side.test = fmt::format("{}{}{}", record.test, record.test.empty() ? "" : ", ",
                          has_tail ? "99th percentile" : "with computation");
  return side;
}

}  // namespace commgauge
