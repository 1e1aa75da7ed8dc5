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
  Room make_room(int rank, KindId kind, std::size_t alignment, std::size_t bytes) {
    Lane& open = lane(rank);
    if (open.via != rank) return make_room_at_relay({rank, kind, bytes});
    if (open.kind != 0) [[unlikely]]
      return make_room_after_long_run(rank, kind, alignment, bytes);
    // Buffers start at the largest alignment, so the receiver finds the same padding.
    const auto address = reinterpret_cast<std::uintptr_t>(open.cursor);
    const std::size_t lead = round_up(address + sizeof(RunHeader), alignment) - address;
    if (lead + bytes > static_cast<std::size_t>(open.end - open.cursor)) [[unlikely]] {
      return reopen(rank, kind, alignment, bytes);
    }
    return {append(open, kind, lead, bytes), false};
  }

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
  static constexpr std::size_t long_run_bytes = 128;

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

  // Whether a message continues a run is hard to predict when handlers take turns. So a lane stays
  // off the fast path until its run is long, and nothing here branches on that.
  static std::byte* append(Lane& open, KindId kind, std::size_t lead, std::size_t bytes) {
    std::byte* const cursor = open.cursor;
    KindId last = 0;
    std::memcpy(&last, open.run + offsetof(RunHeader, kind), sizeof last);
    const std::size_t starts_run = last == kind ? 0 : SIZE_MAX;
    const auto run_bytes = static_cast<std::size_t>(cursor - open.run);
    const auto closed_bytes = static_cast<std::uint32_t>(run_bytes & starts_run);
    std::memcpy(open.run + offsetof(RunHeader, bytes), &closed_bytes, sizeof closed_bytes);
    const RunHeader header{kind, 0};  // the message overwrites it if the run goes on
    std::memcpy(cursor, &header, sizeof header);
    open.run += run_bytes & starts_run;
    open.kind = (run_bytes & ~starts_run) >= long_run_bytes && kind != relayed_kind ? kind : 0;
    open.counted = open.cursor = cursor + (lead & starts_run) + bytes;
    return cursor + (lead & starts_run);
  }

  void end_long_run(int rank);
  Room make_room_after_long_run(int rank, KindId kind, std::size_t alignment, std::size_t bytes);
  Room make_room_at_relay(RelayHeader header);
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
