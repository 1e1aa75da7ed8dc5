// How a process becomes a rank of its job, and stops being one.
#pragma once

#include <memory>
#include <string>

#include "commgauge/results.hpp"
#include "measure/coordination/control.hpp"
#include "measure/coordination/watchdog.hpp"

namespace commgauge {

struct Membership {
  std::unique_ptr<Control> world;  // every rank that the launcher started
  bool has_threads = false;        // any thread may call the library
};

// Both can hang, so they tell the watchdog what they wait in. A GPU's libraries bring threads that
// map and free memory.
Membership join_job(bool wants_threads, bool may_use_gpus, Watchdog& watchdog);
void leave_job(Watchdog& watchdog);

// Ends every rank, from the main thread of one that cannot go on.
[[noreturn]] void abort_job(int exit_code);

// This rank's host, as the library that joins the ranks names it.
std::string own_host();

// That library's name and version.
Facts::value_type joining_library();

}  // namespace commgauge
