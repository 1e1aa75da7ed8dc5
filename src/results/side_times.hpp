// A record may hold a second figure that matters. As a record of its own, it is compared and
// followed like any time.
#pragma once

#include <algorithm>
#include "commgauge/record.hpp"

namespace commgauge {

// The 99th percentile under load; or a collective together with as much computation, which is the
// more the less of it is hidden.
inline std::optional<Record> side_time_of(const Record& record) {
  const bool has_tail =
      record.method->congestion == CongestionRole::loaded && record.details->p99_us > 0;
  if (!record.time_us || (!has_tail && !record.details->overlap)) return std::nullopt;
  Record side = record;
  double exposed_us = *record.time_us * (1 - std::min(record.details->overlap.value_or(0), 1.0F));
  // The share stops at 0, and the two together can take far longer than one after the other.
  if (record.details->overlap == 0 && record.details->overall_us && record.details->compute_us)
    exposed_us =
        std::max<double>(*record.details->overall_us - *record.details->compute_us, exposed_us);
  side.time_us = has_tail ? record.details->p99_us.value_or(0) : *record.time_us + exposed_us;
  RecordDetails details = *side.details;
  details.time_low_us = details.time_high_us = std::nullopt;
  details.overlap.reset();
  side.details = details;
  side.method.edit()->test =
      fmt::format("{}{}{}", record.method->test, record.method->test.empty() ? "" : ", ",
                  has_tail ? "99th percentile" : "with computation");
  return side;
}

}  // namespace commgauge
