// Some hosts measure, in quiet and while the others load the fabric; then all find its bisection.
// docs/reference/congestion.md gives the method.
#pragma once

#include "measure/engine/method.hpp"
#include "measure/job/context.hpp"
#include "measure/runs/congestion/host_roles.hpp"

namespace commgauge {

inline constexpr Bytes gpcnets_load_bytes = 4 * kibibyte;

struct CongestionPlan {
  HostRoles roles;
  Path path;
  Method method;
  Bytes bandwidth_bytes = 0;  // both are of one message
  Bytes load_bytes = 0;
  double budget_s = 0;
};

// Throws InputError on every rank if the back end or the memory does not allow it.
void validate_congestion(const RankContext& context, const CongestionPlan& plan);

void run_congestion(RankContext& context, const CongestionPlan& plan);

}  // namespace commgauge
