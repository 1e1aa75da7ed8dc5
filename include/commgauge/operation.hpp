// What can be measured, and the conventions of each operation.
#pragma once

#include <array>
#include <cstdint>

#include "commgauge/names.hpp"

namespace commgauge {

enum class Operation : std::uint8_t {
#define COMMGAUGE_OPERATION(name, ...) name,
#include "commgauge/operations.def"
#undef COMMGAUGE_OPERATION
};

constexpr auto names_of(Operation /*tag*/) {
  return std::array{
#define COMMGAUGE_OPERATION(name, ...) #name,
#include "commgauge/operations.def"
#undef COMMGAUGE_OPERATION
  };
}

// Who takes part.
enum class Family : std::uint8_t {
  pair,        // two ranks
  pairs,       // disjoint pairs, all at once
  exchange,    // a whole group, by point-to-point messages
  collective,  // a whole group, by one library call
  copy,        // one rank and its GPU
  mailbox,     // all ranks, by aggregated messages; `bench` does not run it
};

namespace trait {
enum Trait : unsigned {
  plain = 0U,
  round_trip = 1U << 0U,    // the time reported is half of one step
  windowed = 1U << 1U,      // one step is a window of messages; the time is one message's
  both_ways = 1U << 2U,     // the rate sums both directions
  to_each_peer = 1U << 3U,  // `bytes` goes to every other rank
  in_blocks = 1U << 4U,     // `bytes` holds one block for each rank
  reduces = 1U << 5U,
  rooted = 1U << 6U,
  sizeless = 1U << 7U,
  one_sided = 1U << 8U,  // the second rank of a pair only lends its memory
};
}  // namespace trait

Family family_of(Operation op);
bool has(Operation op, trait::Trait wanted);

// Also under the spellings of other tools, such as all_reduce, All-to-All and Bcast.
std::optional<Operation> operation_called(std::string_view name);

// busbw / algbw, by nccl-tests' convention.
double bus_factor(Operation op, int ranks);

}  // namespace commgauge
