// How the ranks that run a task fill their buffers, and come to one view of what arrived.
#pragma once

#include "measure/engine/engine.hpp"
#include "measure/job/context.hpp"

namespace commgauge {

// What a trial runs on, and with whom.
struct TrialContext {
  RankContext& own;
  Engine& engine;
  SyncGroup sync;
  const std::vector<int>& members;  // the job's rank for each rank of the engine's communicator

  // The same on every rank of `sync`.
  [[nodiscard]] double elapsed_s() const { return sync.max(own.lockstep.elapsed_s()); }
};

struct Corruption {
  Mismatch mismatch;  // as `receiver` saw it, with its source as a rank of the job
  int receiver = 0;   // the lowest rank with wrong data
  int last_receiver = 0;
};

// With data that no earlier round of the lockstep has had, nor the `step` before. It is not
// collective.
void fill_buffers(const TrialContext& where, std::uint64_t step = 0);

// Checks what was last filled. Every rank of `where.sync` gets the same answer.
std::optional<Corruption> find_corruption(const TrialContext& where);

void mark_corrupt(Record& record, const Corruption& corruption, const Roster& roster);

}  // namespace commgauge
