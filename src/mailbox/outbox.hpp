// Buffers that are being filled or are on their way out.
#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "mailbox/kinds.hpp"
#include "mailbox/pool.hpp"
#include "mailbox/protocol.hpp"

namespace commgauge::detail {

struct Parcel {
  Buffer buffer;
  std::size_t bytes = 0;
};

class Outbox {
 public:
  Outbox(const Network& network, Pool& pool);
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  ~Outbox();

  Lane* lanes() { return lanes_.data(); }

  // It neither waits nor runs handlers. If the room is new, advance() must follow the writing.
  Room make_room(int rank, KindId kind, std::size_t alignment, std::size_t bytes);

  // The next message to each rank will come through make_room().
  void leave_fast_path();

  enum class Which : std::uint8_t { all, idle };
  // Closes buffers that are not full. Waiting until a rank has taken the last one fills them more.
  bool flush(Which which);
  // Starts and completes transfers, and says whether any completed.
  bool advance();
  // Pleads with each rank that has taken nothing since the last call. Only the one that got the
  // latest parcel is told of the excess: the others did not cause it, and giving way may feed it.
  void plead(std::uint64_t excess_bytes);

  // What this rank sent to itself.
  [[nodiscard]] std::size_t own_parcels() const { return own_.size(); }
  Parcel take_own();

  [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }
  [[nodiscard]] bool is_sending() const { return parcels_out_ > 0; }
  [[nodiscard]] bool is_idle() const { return held_bytes_ == 0 && busy_.empty(); }
  [[nodiscard]] std::uint64_t buffers_sent() const { return counters_.buffers; }
  // `sent` has only the messages that the fast path left uncounted.
  [[nodiscard]] MailboxCounters counters() const;

 private:
  struct Transfer {
    Parcel parcel;
    Loan loan{};  // of no bytes if the buffer itself is sent
    MPI_Request request = MPI_REQUEST_NULL;
  };
  struct Peer {
    int rank = 0;
    Buffer filling;
    std::list<Transfer> waiting;
    std::list<Transfer> started;
    MPI_Request plea = MPI_REQUEST_NULL;
    std::uint64_t plea_bytes = 0;
    std::uint64_t latest_parcel = 0;  // its number among all that this rank has sent
    bool has_moved = false;
    bool is_busy = false;
  };

  Lane& lane(int rank) { return lanes_[static_cast<std::size_t>(rank)]; }

  void count_run(Lane& open);
  Room make_room_at_relay(RelayHeader header, std::size_t alignment);
  Room reopen(int rank, KindId kind, std::size_t alignment, std::size_t bytes);
  void close(Peer& peer);
  void start(Peer& peer, Transfer& transfer);
  bool advance(Peer& peer);

  const Network& network_;
  Pool& pool_;
  std::vector<Lane> lanes_;
  std::unordered_map<int, Peer> peers_;
  std::vector<Peer*> filling_;
  std::vector<Peer*> busy_;
  Peer* oversized_ = nullptr;  // its buffer holds one large message, and should leave at once
  std::deque<Parcel> own_;
  std::size_t held_bytes_ = 0;
  std::size_t parcels_out_ = 0;
  MailboxCounters counters_;
};

}  // namespace commgauge::detail
