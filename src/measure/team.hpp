// The ranks that measure one thing together, and so must take every decision alike.
#pragma once

#include <span>

#include "mpi/communicator.hpp"

namespace commgauge {

class Team {
 public:
  static Team whole(const mpi::Communicator& comm) { return {comm, everyone}; }
  // A pair costs no communicator of its own, which matters with a million pairs.
  static Team pair(const mpi::Communicator& comm, int peer) { return {comm, peer}; }
  static Team alone(const mpi::Communicator& comm) { return {comm, comm.rank()}; }

  void barrier() const;
  // Leaves the largest of each value on every member.
  void max(std::span<double> values) const;
  [[nodiscard]] double max(double value) const {
    max({&value, 1});
    return value;
  }

 private:
  static constexpr int everyone = -1;
  Team(const mpi::Communicator& comm, int peer) : comm_(&comm), peer_(peer) {}

  const mpi::Communicator* comm_;
  int peer_;
};

}  // namespace commgauge
