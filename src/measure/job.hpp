// What all measurements of one launch share.
#pragma once

#include <memory>
#include <string>

#include "commgauge/results.hpp"
#include "measure/gpu.hpp"
#include "measure/lockstep.hpp"
#include "measure/recorder.hpp"
#include "measure/roster.hpp"

namespace commgauge {

// Every function that takes a Job is collective, unless it says otherwise.
struct Job {
  Job(mpi::Communicator comm, Watchdog& its_watchdog, Recorder& its_recorder);

  [[nodiscard]] int rank() const { return control.rank(); }
  [[nodiscard]] int ranks() const { return control.size(); }

  // The time spent so far, the same on every rank.
  [[nodiscard]] double elapsed_s() const { return Team::whole(control).max(lockstep.elapsed_s()); }

  // The first problem that any rank has, or "". With it, all ranks can throw alike.
  [[nodiscard]] std::string first_problem(const std::string& own) const;

  // Collective over `comm` only.
  std::unique_ptr<Fabric> fabric(const mpi::Communicator& comm, Path path);

  mpi::Communicator control;  // carries no measured traffic
  Watchdog& watchdog;
  Recorder& recorder;
  Roster roster;
  Lockstep lockstep;
  RankInfo self;
  std::unique_ptr<Gpu> gpu;  // on every rank or on none
};

}  // namespace commgauge
