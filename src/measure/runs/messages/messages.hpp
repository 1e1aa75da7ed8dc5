// Times batches of mailbox messages, and checks that each arrived once.
#pragma once

#include "measure/job/context.hpp"

namespace commgauge {

struct MessageLoad {
  Payload payload;
  Bytes bytes;  // of one message: at least 8, and a multiple of 8 in a vector
  std::optional<Bytes> buffer_bytes;
};

struct MessagesRequest {
  std::vector<MessageLoad> loads;
  Destinations pattern = Destinations::random;
  std::optional<std::uint64_t> count;  // for each rank in one batch
  std::optional<int> batches;
  double budget_s = 0;

  // What is unset is left to the mailbox.
  std::optional<Bytes> memory_bytes;
  std::optional<Routing> routing;
  bool shared_memory = true;
};

// Throws InputError on every rank.
void validate_messages(const RankContext& context, const MessagesRequest& request);

void run_messages(RankContext& context, const MessagesRequest& request);

}  // namespace commgauge
