// Runs lambdas on other ranks, and packs many such small messages into few large ones.
// docs/reference/mailbox.md states the contract.
#pragma once

#include <mpi.h>

#include <memory>

#include "commgauge/mailbox/message.hpp"

namespace commgauge {

// The same on every rank.
struct MailboxOptions {
  enum class Routing : std::uint8_t {
    automatic,  // by node, if direct buffers would be small
    direct,     // a buffer for every rank
    node,       // a buffer for each rank of this node, and for one rank of each other node
  };

  std::size_t memory_bytes = std::size_t{32} << 20U;   // for all of one rank's buffers
  std::size_t buffer_bytes = std::size_t{128} << 10U;  // less is used if the memory demands it
  // Between nodes. Above MPI's eager limit, each buffer waits for a handshake that queues behind
  // the data going the other way. On TCP that is 64 KiB in Open MPI, and under 32 KiB in MPICH.
#ifdef MPICH_VERSION
  std::size_t network_buffer_bytes = std::size_t{16} << 10U;
#else
  std::size_t network_buffer_bytes = std::size_t{60} << 10U;
#endif
  Routing routing = Routing::automatic;
  bool shared_memory = true;  // ranks of one node read each other's buffers in place
  int ranks_per_node = 0;     // treats a host as several nodes of this size; 0 leaves it whole
};

// Of one rank, since its mailbox was made.
struct MailboxCounters {
  std::uint64_t sent = 0;           // messages; a broadcast is one for each rank
  std::uint64_t handled = 0;        // messages whose handlers ran here
  std::uint64_t relayed = 0;        // messages passed on for a neighbour
  std::uint64_t buffers = 0;        // sent to other ranks
  std::uint64_t wire_bytes = 0;     // in those buffers, with headers and padding
  std::uint64_t network_bytes = 0;  // the part of them that left this node
  std::uint64_t waits = 0;          // times that sending had to wait for memory
  std::uint64_t peak_memory_bytes = 0;
};

// What the options came to on this communicator.
struct MailboxLayout {
  int nodes = 0;
  int lanes = 0;  // ranks for which this one keeps a buffer
  std::size_t buffer_bytes = 0;
  bool routes_by_node = false;
  bool shares_memory = false;
};

namespace detail {

class PostOffice;

// The open end of the buffer for one rank. It stays empty if that rank is reached through another.
struct alignas(64) Lane {
  std::byte* cursor = nullptr;
  std::byte* end = nullptr;
  std::byte* run = nullptr;      // the header that the latest messages share
  std::byte* counted = nullptr;  // messages of a fixed size after this are not yet in any counter
  KindId kind = 0;               // of that run; zero sends the next message the slow way
  int short_runs = 0;            // in a row, before that one
  int via = 0;                   // the rank that gets them first
};

// Small messages fill this much while a line comes from the farthest core.
inline constexpr std::size_t claimed_ahead_bytes = 1024;

// Where to write a message.
struct Room {
  std::byte* start;
  bool is_new;  // it took another buffer, so the mailbox must settle after the writing
};

std::size_t new_local_slot();

template <class T>
inline const std::size_t slot_of = new_local_slot();

struct HandleId {
  static constexpr std::uint32_t none = UINT32_MAX;
  std::uint32_t mailbox = 0;
  std::uint32_t index = none;  // never used again, so an old handle cannot name a new object
  bool operator==(const HandleId&) const = default;
};

struct HandleTarget {
  void* state;       // null once it is detached
  std::size_t slot;  // tells its type
};

}  // namespace detail

class Mailbox {
 public:
  // Names one object on each rank; a default one names nothing. It can travel in a message.
  template <class T>
  struct Handle {
    // Not for programs. If it were private, GCC 12 would refuse an enum that is captured beside it.
    detail::HandleId id;
    bool operator==(const Handle&) const = default;
  };

  // Collective. Throws std::invalid_argument, on every rank, for options that cannot work.
  explicit Mailbox(MPI_Comm comm, const MailboxOptions& options = {});
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  // Waits for nobody. It ends the job if no barrier() followed this rank's latest message.
  ~Mailbox();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // Runs `handler(args...)` on `rank`. The arguments are copied first; then handlers may run here.
  template <class Handler, class... Args>
  void async(int rank, const Handler& handler, const Args&... args) {
    if constexpr (detail::is_valid_message<Handler, detail::Argument<Args>...>()) {
      send(rank, handler, detail::as_argument(args)...);
    }
  }

  // The same on every rank, this one included.
  template <class Handler, class... Args>
  void async_broadcast(const Handler& handler, const Args&... args) {
    if constexpr (detail::is_valid_message<Handler, detail::Argument<Args>...>()) {
      using Kind = detail::Message<Handler, detail::Argument<Args>...>;
      std::vector<std::byte> message(Kind::size(handler, detail::as_argument(args)...));
      Kind::write(message.data(), handler, detail::as_argument(args)...);
      broadcast(detail::id_of<Kind>, std::move(message));
    }
  }

  // Runs some of what has arrived, and sends what is buffered for ranks that have taken all before
  // it. It never waits for more, and returns how many handlers ran. Inside a handler it does
  // nothing.
  std::size_t poll();

  // Collective. Returns when all messages have run, with all that their handlers sent.
  void barrier();

  // Handlers reach `state` through a leading parameter `T&`, or local<T>(). It must outlive the
  // messages that use it. Throws std::logic_error if another T is attached. A handler cannot call
  // this, nor make_handle() or detach().
  template <class T>
  void attach(T& state) {
    static_assert(!std::is_const_v<T>, "commgauge::Mailbox: attached state cannot be const");
    attach_local(detail::slot_of<T>, std::addressof(state), typeid(T));
  }

  // For several objects of one type: handlers reach `state` through local(handle). Ranks that make
  // their handles in the same order get equal ones. It waits for nobody.
  template <class T>
  [[nodiscard]] Handle<T> make_handle(T& state) {
    static_assert(!std::is_const_v<T>, "commgauge::Mailbox: attached state cannot be const");
    return {add_target({std::addressof(state), detail::slot_of<T>})};
  }

  // Forgets the attached T, if there is one. Call it after the barrier that ends its messages.
  template <class T>
  void detach() {
    detach_local(detail::slot_of<std::remove_const_t<T>>);
  }

  // The same for a handle's object. Throws as local(handle) does.
  template <class T>
  void detach(Handle<T> handle) {
    static_cast<void>(local(handle));
    detach_target(handle.id);
  }

  // Throws std::logic_error if no T is attached.
  template <class T>
  [[nodiscard]] T& local() const {
    const std::size_t slot = detail::slot_of<std::remove_const_t<T>>;
    if (slot >= locals_.size() || locals_[slot] == nullptr) throw_not_attached(typeid(T));
    return *static_cast<T*>(locals_[slot]);
  }

  // Throws std::logic_error if the handle names no T of this mailbox on this rank.
  template <class T>
  [[nodiscard]] T& local(Handle<T> handle) const {
    const detail::HandleId id = handle.id;
    if (id.mailbox == id_ && id.index < targets_.size()) [[likely]] {
      const detail::HandleTarget& target = targets_[id.index];
      if (target.slot == detail::slot_of<T> && target.state != nullptr) [[likely]] {
        return *static_cast<T*>(target.state);
      }
    }
    throw_bad_handle(id, typeid(T));
  }

  [[nodiscard]] MailboxCounters counters() const;
  [[nodiscard]] MailboxLayout layout() const;

 private:
  template <class Handler, class... Args>
  void send(int rank, const Handler& handler, const Args&... args) {
    using Kind = detail::Message<Handler, Args...>;
    const std::size_t bytes = Kind::size(handler, args...);
    const auto index = static_cast<unsigned>(rank);
    if (index >= static_cast<unsigned>(size_)) throw_no_such_rank(rank);
    detail::Lane& lane = lanes_[index];
    std::byte* const start = lane.cursor;
    detail::claim_line<detail::claimed_ahead_bytes>(start);
    // As numbers, since a pointer may not pass the end. The sum is also the next cursor.
    const auto next = reinterpret_cast<std::uintptr_t>(start) + bytes;
    if (lane.kind == detail::id_of<Kind> && next <= reinterpret_cast<std::uintptr_t>(lane.end))
        [[likely]] {
      if constexpr (Kind::fixed_bytes == 0) ++sent_;
      lane.cursor = start + bytes;
      return Kind::write(start, handler, args...);
    }
    ++sent_;
    const std::size_t lead = detail::lead_at(start, sizeof(detail::KindId), Kind::alignment);
    if (lane.kind == detail::mixed_kind &&
        next + lead <= reinterpret_cast<std::uintptr_t>(lane.end)) {
      lane.cursor = start + lead + bytes;
      std::memcpy(start, &detail::id_of<Kind>, sizeof(detail::KindId));
      return Kind::write(start + lead, handler, args...);
    }
    const detail::Room room = make_room(rank, detail::id_of<Kind>, Kind::alignment, bytes);
    Kind::write(room.start, handler, args...);
    if (room.is_new) settle();
  }

  detail::Room make_room(int rank, detail::KindId kind, std::size_t alignment, std::size_t bytes);
  void settle();
  void broadcast(detail::KindId kind, std::vector<std::byte> message);
  void attach_local(std::size_t slot, void* state, const std::type_info& type);
  void detach_local(std::size_t slot);
  detail::HandleId add_target(detail::HandleTarget target);
  void detach_target(detail::HandleId id);
  [[noreturn]] void throw_no_such_rank(int rank) const;
  [[noreturn]] static void throw_not_attached(const std::type_info& type);
  [[noreturn]] void throw_bad_handle(detail::HandleId id, const std::type_info& type) const;

  std::unique_ptr<detail::PostOffice> office_;
  detail::Lane* lanes_;  // one for each rank
  int rank_;
  int size_;
  std::uint64_t sent_ = 0;
  std::vector<void*> locals_;
  std::vector<detail::HandleTarget> targets_;
  std::uint32_t id_;  // the same on every rank
};

template <class T>
T& detail::find_local(Mailbox& box) {
  if constexpr (std::is_same_v<T, Mailbox>) {
    return box;
  } else {
    return box.local<T>();
  }
}

}  // namespace commgauge
