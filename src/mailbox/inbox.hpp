// Buffers from other ranks, from when MPI announces them until they have run.
#pragma once

#include "mailbox/pool.hpp"
#include "mailbox/protocol.hpp"

namespace commgauge::detail {

struct Arrival {
  int source = 0;
  std::span<std::byte> contents;
  Buffer buffer;  // none if the contents are on loan
  MPI_Request request = MPI_REQUEST_NULL;
};

struct Plea {
  int source;
  std::uint64_t excess_bytes;
};

class Inbox {
 public:
  Inbox(const Network& network, Pool& pool, std::size_t most_bytes)
      : network_(network), pool_(pool), most_bytes_(most_bytes) {}
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox();

  // A whole buffer from that rank or MPI_ANY_SOURCE, with none before it from the same rank.
  std::optional<Arrival> next(int source);
  void finish(const Arrival& arrival);

  std::optional<Plea> next_plea();

  [[nodiscard]] std::uint64_t finished() const { return finished_; }
  [[nodiscard]] bool is_empty() const { return arrivals_.empty(); }

 private:
  bool accept(int source);
  std::optional<Arrival> take_complete(int source);

  const Network& network_;
  Pool& pool_;
  std::size_t most_bytes_;
  std::size_t held_bytes_ = 0;
  std::vector<Arrival> arrivals_;
  std::uint64_t finished_ = 0;
};

}  // namespace commgauge::detail
