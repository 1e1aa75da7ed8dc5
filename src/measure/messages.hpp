// Times batches of mailbox messages, and checks that each arrived once.
#pragma once

#include "commgauge/mailbox.hpp"
#include "measure/job.hpp"

namespace commgauge {

struct MessageLoad {
  Payload payload;
  Bytes bytes;  // of one message: at least 8, and a multiple of 8 in a vector
  MailboxOptions mailbox;
};

struct MessagesRequest {
  std::vector<MessageLoad> loads;
  Destinations pattern = Destinations::random;
  std::optional<std::uint64_t> count;  // for each rank in one batch
  std::optional<int> batches;
  double budget_s = 0;
};

// Throws InputError on every rank.
void validate_messages(const Job& job, const MessagesRequest& request);

void run_messages(Job& job, const MessagesRequest& request);

}  // namespace commgauge
