// What mailboxes say to each other, and the set-up that they share.
#pragma once

#include <optional>

#include "mailbox/routes.hpp"
#include "mailbox/shared_segment.hpp"
#include "mpi/error.hpp"
#include "mpi/handle.hpp"

namespace commgauge::detail {

// A buffer holds runs of messages, each after this header.
struct RunHeader {
  KindId kind;
  std::uint32_t bytes;  // with this header; zero in the last run, which ends with the buffer
};

// Before each message in a run of `relayed_kind`. Either side of the message is padded, so that it
// is aligned for a sender that builds it in place.
struct RelayHeader {
  int destination;
  KindId kind;
  std::uint64_t bytes;

  [[nodiscard]] std::size_t whole_bytes(std::size_t alignment) const {
    return sizeof *this + alignment - 1 + bytes;
  }
};

// Sent in place of a buffer that a neighbour can read where it is.
struct Loan {
  std::uint64_t offset;
  std::uint64_t bytes;
};

// A tag says whether a loan or a buffer follows, and after how many barriers it was sent. Ranks are
// never more than one barrier apart.
struct Tag {
  static constexpr int epochs = 3;
  int epoch;
  bool is_loan;

  static Tag of(int tag) { return {tag / 2, tag % 2 == 1}; }
  [[nodiscard]] int value() const { return 2 * epoch + (is_loan ? 1 : 0); }
};

using Comm = mpi::Communicator;

struct Network {
  // Collective.
  Network(MPI_Comm comm, const MailboxOptions& options);

  Comm parcels;
  Comm control;  // pleas for room, and the barrier's sums
  Comm node;
  Routes routes;
  SharedSegment shared;
  int epoch = 0;
};

inline bool is_done(MPI_Request& request) {
  int done = 1;
  if (request != MPI_REQUEST_NULL) COMMGAUGE_MPI(MPI_Test, &request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

inline std::optional<MPI_Status> probe(const Comm& comm, int source) {
  int found = 0;
  MPI_Status status{};
  COMMGAUGE_MPI(MPI_Iprobe, source, MPI_ANY_TAG, comm.get(), &found, &status);
  return found != 0 ? std::optional(status) : std::nullopt;
}

}  // namespace commgauge::detail
