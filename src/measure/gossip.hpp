// Spreads facts to all ranks without a collective, so that a few dead links cannot stop it. Each
// rank passes on what is new to it, to the ranks a power of two away.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mpi/communicator.hpp"

namespace commgauge {

std::vector<int> gossip_neighbours(int rank, int ranks);

class Gossip {
 public:
  Gossip(const mpi::Communicator& comm, std::size_t facts);

  void publish(std::size_t index, std::string text);
  // Returns whether anything new arrived.
  bool exchange();
  [[nodiscard]] const std::optional<std::string>& fact(std::size_t index) const {
    return facts_[index];
  }

  // When every link works: receives what is still under way.
  void close();
  // When not: messages to the unreachable never complete, so their buffers are given up.
  void abandon();

 private:
  bool receive();
  void send(std::string message);

  const mpi::Communicator& comm_;
  std::vector<int> neighbours_;
  std::vector<std::optional<std::string>> facts_;
  std::string news_;
  std::unique_ptr<std::list<std::string>> sent_ = std::make_unique<std::list<std::string>>();
  std::vector<MPI_Request> requests_;
  std::size_t closed_ = 0;
};

}  // namespace commgauge
