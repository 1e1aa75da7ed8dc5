#include "mailbox/shared_segment.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <string>

#include "mpi/error.hpp"

namespace commgauge::detail {

SharedSegment::SharedSegment(MPI_Comm node, std::size_t share_bytes) {
  if (share_bytes == 0) return;
  int rank = 0;
  int size = 0;
  COMMGAUGE_MPI(MPI_Comm_rank, node, &rank);
  COMMGAUGE_MPI(MPI_Comm_size, node, &size);
  const std::size_t offset = static_cast<std::size_t>(rank) * share_bytes;
  const std::size_t bytes = static_cast<std::size_t>(size) * share_bytes;

  std::random_device random;
  std::uint64_t key = std::uint64_t{random()} << 32U | random();
  const auto name = [&] { return "/commgauge-mailbox-" + std::to_string(key); };
  int file = rank == 0 ? shm_open(name().c_str(), O_RDWR | O_CREAT | O_EXCL, 0600) : -1;
  COMMGAUGE_MPI(MPI_Bcast, &key, 1, MPI_UINT64_T, 0, node);
  if (rank != 0) file = shm_open(name().c_str(), O_RDWR, 0);

  // Each rank claims its own pages, which puts them on its NUMA node.
  void* start = MAP_FAILED;
  if (file >= 0) {
    if (posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(share_bytes)) == 0) {
      start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    close(file);
  }
  int all_have_it = start == MAP_FAILED ? 0 : 1;
  COMMGAUGE_MPI(MPI_Allreduce, MPI_IN_PLACE, &all_have_it, 1, MPI_INT, MPI_MIN, node);
  if (rank == 0 && file >= 0) shm_unlink(name().c_str());
  if (all_have_it == 0) {
    if (start != MAP_FAILED) munmap(start, bytes);
    return;
  }
  whole_ = {static_cast<std::byte*>(start), bytes};
  own_ = whole_.subspan(offset, share_bytes);
}

SharedSegment::~SharedSegment() {
  if (!whole_.empty()) munmap(whole_.data(), whole_.size());
}

}  // namespace commgauge::detail
