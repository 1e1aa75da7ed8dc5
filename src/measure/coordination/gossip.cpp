#include "measure/coordination/gossip.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>
#include <utility>

#include "measure/coordination/clock.hpp"

namespace commgauge {

std::vector<int> gossip_neighbours(int rank, int ranks) {
  std::set<int> neighbours;
  for (int distance = 1; distance < ranks; distance *= 2) {
    neighbours.insert({(rank + distance) % ranks, (rank + ranks - distance) % ranks});
  }
  return {neighbours.begin(), neighbours.end()};
}

Gossip::Gossip(const Control& control, std::size_t facts)
    : messenger_(control.messenger(Topic::gossip)),
      neighbours_(gossip_neighbours(control.rank(), control.size())),
      facts_(facts) {}

void Gossip::publish(std::size_t index, std::string text) {
  news_ += fmt::format("{} {}\n", index, text);
  facts_.at(index) = std::move(text);
}

bool Gossip::receive() {
  const std::optional<Messenger::Message> message = messenger_->receive();
  if (!message) return false;
  if (message->text.empty()) ++closed_;
  std::istringstream lines(message->text);
  std::size_t index = 0;
  for (std::string text; std::getline((lines >> index).ignore(), text);) {
    if (!facts_.at(index)) publish(index, text);
  }
  return true;
}

bool Gossip::exchange() {
  while (receive()) {
  }
  if (news_.empty()) return false;
  messenger_->send(neighbours_, std::exchange(news_, ""));
  return true;
}

void Gossip::close() {
  messenger_->send(neighbours_, "");
  for (const double start_s = now_s(); closed_ < neighbours_.size();) {
    if (!receive()) pause_after(now_s() - start_s);
  }
  messenger_->flush();
}

}  // namespace commgauge
