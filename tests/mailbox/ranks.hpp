// These tests run on every rank of one launch. They use EXPECT alone, so that ranks stay in step.
#pragma once

#include <gtest/gtest.h>

#include "commgauge/mailbox.hpp"

namespace commgauge::testing {

inline std::uint64_t sum_over_ranks(std::uint64_t value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

inline int next_rank(const Mailbox& box) { return (box.rank() + 1) % box.size(); }

inline std::uint64_t ranks_of(const Mailbox& box) { return static_cast<std::uint64_t>(box.size()); }

struct Count {
  std::uint64_t value = 0;
};

// Lent buffers, copied ones, and relays among nodes of uneven size.
inline std::array<MailboxOptions, 3> each_path(std::size_t memory_bytes, std::size_t buffer_bytes) {
  return {{{memory_bytes, buffer_bytes},
           {.memory_bytes = memory_bytes, .buffer_bytes = buffer_bytes, .shared_memory = false},
           {.memory_bytes = memory_bytes,
            .buffer_bytes = buffer_bytes,
            .routing = MailboxOptions::Routing::node,
            .ranks_per_node = 3}}};
}

}  // namespace commgauge::testing
