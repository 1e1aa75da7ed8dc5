// Which ranks a rank sends to itself, and how its memory is divided among them. No MPI is called.
#pragma once

#include <algorithm>
#include <vector>

#include "commgauge/mailbox.hpp"

namespace commgauge::detail {

// Routing by node takes a message first to a rank of the sender's node, and then straight to its
// destination. With the relay on this side, what crosses the network needs no address.
class Routes {
 public:
  // `node_of` has any number for each rank that is equal within a node.
  // Throws std::invalid_argument, whatever the rank, if the memory is too small.
  Routes(const std::vector<int>& node_of, int rank, const MailboxOptions& options);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(places_.size()); }
  [[nodiscard]] int nodes() const { return nodes_; }
  [[nodiscard]] bool by_node() const { return by_node_; }
  [[nodiscard]] int lanes() const;
  [[nodiscard]] int next_hop(int destination) const;

  [[nodiscard]] int neighbours() const { return static_cast<int>(neighbours_.size()); }
  [[nodiscard]] bool is_neighbour(int rank) const { return place(rank).node == place(rank_).node; }
  [[nodiscard]] int local_rank(int rank) const { return place(rank).local_rank; }

  [[nodiscard]] std::size_t buffer_bytes() const { return buffer_bytes_; }
  // How much of a buffer for that rank is filled before it leaves.
  [[nodiscard]] std::size_t fill_bytes(int rank) const {
    return is_neighbour(rank) ? buffer_bytes_ : std::min(buffer_bytes_, network_buffer_bytes_);
  }

 private:
  struct Place {
    int node;
    int local_rank;
  };
  [[nodiscard]] const Place& place(int rank) const {
    return places_[static_cast<std::size_t>(rank)];
  }

  int rank_;
  int nodes_ = 0;
  std::vector<Place> places_;
  std::vector<int> neighbours_;  // this rank included
  bool by_node_ = false;
  std::size_t buffer_bytes_ = 0;
  std::size_t network_buffer_bytes_;
};

}  // namespace commgauge::detail
