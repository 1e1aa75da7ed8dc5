// Finds out who can reach whom, with small and large messages, before any collective, which one
// dead link would hang.
#pragma once

#include <string>
#include <vector>

#include "commgauge/record.hpp"
#include "measure/coordination/control.hpp"
#include "measure/coordination/watchdog.hpp"

namespace commgauge {

struct Reach {
  bool is_whole = true;
  // The ranks that go on, as every one of them sees it. Empty on a rank that is left out.
  std::vector<int> members;
  // These two are for the first member.
  std::vector<Record> records;
  std::vector<std::string> left_out;
};

// Waits for the watchdog's answer_deadline_s() after the last sign of life. Ranks that are cut off
// leave their host's name in `notes`, since they cannot send it.
Reach find_reach(const Control& world, const std::string& own_host, Watchdog& watchdog,
                 NoteBoard& notes);

}  // namespace commgauge
