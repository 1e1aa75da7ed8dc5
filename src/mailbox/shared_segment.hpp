// Memory that the ranks of one node all see, with an equal share for each.
//
// It is POSIX shared memory, since freeing an MPI window waits for the other ranks, and a full
// /dev/shm must be found out now and not as a signal later.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <span>

namespace commgauge::detail {

class SharedSegment {
 public:
  // Collective over `node`. The segment is empty, on all of its ranks, if any cannot have it.
  SharedSegment(MPI_Comm node, std::size_t share_bytes);
  SharedSegment(const SharedSegment&) = delete;
  SharedSegment& operator=(const SharedSegment&) = delete;
  ~SharedSegment();

  [[nodiscard]] std::byte* start() const { return whole_.data(); }
  [[nodiscard]] std::span<std::byte> own_share() const { return own_; }

 private:
  std::span<std::byte> whole_;
  std::span<std::byte> own_;
};

}  // namespace commgauge::detail
