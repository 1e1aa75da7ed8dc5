// Messages that nobody has to wait for, so that a dead link stops neither of its ends.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace commgauge {

// A messenger hears only those of its own topic.
enum class Topic : std::uint8_t { gossip, ping, load };

// Destroying one gives up on whatever has not left yet.
class Messenger {
 public:
  struct Message {
    int from = 0;
    std::string text;
  };

  virtual ~Messenger() = default;

  virtual void send(std::span<const int> peers, std::string text) = 0;
  // A message that has arrived, if any has. Those of one rank keep their order.
  virtual std::optional<Message> receive() = 0;
  // Waits until all that was sent has left. Only for when every link works.
  virtual void flush() = 0;
};

}  // namespace commgauge
