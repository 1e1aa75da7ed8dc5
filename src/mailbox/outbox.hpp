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

  // Where to write a message. It neither waits nor runs handlers, and sets `is_new` if it took
  // another buffer; advance() must then follow the writing.
  std::byte* make_room(int rank, KindId kind, std::size_t alignment, std::size_t bytes,
                       bool& is_new) {
    const int via = lane(rank).via;
    if (via == rank) return append(rank, kind, alignment, bytes, is_new);
    const RelayHeader header{rank, kind, bytes};
    std::byte* const start = append(via, relayed_kind, 1, sizeof header + bytes, is_new);
    std::memcpy(start, &header, sizeof header);
    return start + sizeof header;
  }

  enum class Which : std::uint8_t { all, idle };
  // Closes buffers that are not full. Waiting until a rank has taken the last one fills them more.
  bool flush(Which which);
  // Starts and completes transfers, and says whether any completed.
  bool advance();
  // Tells each rank that has taken nothing since the last call how far over its limit this one is.
  void plead(std::uint64_t excess_bytes);

  // What this rank sent to itself.
  [[nodiscard]] std::size_t own_parcels() const { return own_.size(); }
  Parcel take_own();

  [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }
  [[nodiscard]] bool is_sending() const { return parcels_out_ > 0; }
  [[nodiscard]] bool has_unsent() const;
  [[nodiscard]] bool is_idle() const { return held_bytes_ == 0 && busy_.empty(); }
  [[nodiscard]] const MailboxCounters& counters() const { return counters_; }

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
    bool has_moved = false;
    bool is_busy = false;
  };

  Lane& lane(int rank) { return lanes_[static_cast<std::size_t>(rank)]; }

  std::byte* append(int rank, KindId kind, std::size_t alignment, std::size_t bytes, bool& is_new) {
    Lane& open = lane(rank);
    // Buffers start at the largest alignment, so the receiver finds the same padding.
    const auto address = reinterpret_cast<std::uintptr_t>(open.cursor);
    std::size_t lead =
        open.kind == kind ? 0 : round_up(address + sizeof(RunHeader), alignment) - address;
    if (lead + bytes > static_cast<std::size_t>(open.end - open.cursor)) [[unlikely]] {
      lead = round_up(sizeof(RunHeader), alignment);
      reopen(rank, lead + bytes);
      is_new = true;
    }
    if (lead > 0) start_run(open, kind);
    return std::exchange(open.cursor, open.cursor + lead + bytes) + lead;
  }

  static void start_run(Lane& open, KindId kind) {
    const auto bytes = static_cast<std::uint32_t>(open.cursor - open.run);
    std::memcpy(open.run + offsetof(RunHeader, bytes), &bytes, sizeof bytes);
    const RunHeader header{kind, 0};
    std::memcpy(open.cursor, &header, sizeof header);
    open.run = open.cursor;
    open.kind = kind;
  }

  void reopen(int rank, std::size_t least_bytes);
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
