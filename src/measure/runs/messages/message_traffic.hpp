// The messages of one batch, and what their handlers must add up to.
#pragma once

#include <vector>

#include "commgauge/mailbox.hpp"
#include "commgauge/record.hpp"
#include "measure/coordination/heartbeat.hpp"

namespace commgauge {

// Every message has a stamp of its own, so a loss and a repeat do not cancel out.
struct Tally {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;

  void add(std::uint64_t value) {
    ++count;
    sum += value ^ (value >> 32U);
  }
  bool operator==(const Tally&) const = default;
};

class MessageTraffic {
 public:
  MessageTraffic(Mailbox& box, Payload payload, Bytes bytes, Destinations pattern,
                 Heartbeat& heartbeat);
  MessageTraffic(const MessageTraffic&) = delete;
  MessageTraffic& operator=(const MessageTraffic&) = delete;

  // The messages that run for each one that send() starts.
  [[nodiscard]] std::uint64_t hops() const { return payload_ == Payload::forwarding ? 2 : 1; }

  // Starts `count` messages, and returns from the barrier after them.
  void send(std::uint64_t count);

  // The same with one empty message, which makes the barrier take as many rounds.
  void send_nothing();

  // Of the last send(): what ran here, and what this rank's messages must give on each rank.
  [[nodiscard]] Tally received() const { return tally_; }
  [[nodiscard]] std::vector<Tally> expected() const;

 private:
  template <class Visitor>
  void for_each_message(Visitor visit) const;
  void send_blocks(auto& contents, auto handler);

  Mailbox& box_;
  Payload payload_;
  Heartbeat& heartbeat_;
  struct Forwarding {
    std::uint64_t ranks;  // that can be chosen
    [[nodiscard]] int next(std::uint64_t stamp) const {
      return static_cast<int>((stamp >> 32U) * ranks >> 32U);
    }
  } forwarding_;
  std::vector<int> destinations_;
  std::vector<std::int64_t> vector_;
  std::string string_;
  std::uint64_t first_stamp_;
  std::uint64_t count_ = 0;
  Tally tally_;
};

}  // namespace commgauge
