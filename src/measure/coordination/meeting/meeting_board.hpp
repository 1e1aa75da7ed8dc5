// Notes that pass through the meeting, so that no disk is needed. Only rank 0 reads them all.
#pragma once

#include <memory>

#include "measure/coordination/meeting/meeting.hpp"
#include "measure/coordination/note_board.hpp"

namespace commgauge {

// What the main thread waits for, asleep.
struct Waiting {
  std::atomic<bool> for_message = false;
  std::atomic<bool> to_connect = false;
  std::atomic<int> peer = -1;
};

// `rank` is this one's number until find_audible() gives another. The arguments must outlive it.
std::shared_ptr<NoteBoard> meeting_board(Meeting& meeting, const std::string& job, int rank,
                                         const Waiting& waiting);

}  // namespace commgauge
