#include "measure/coordination/gloo/connections.hpp"

#include <fmt/format.h>

#include <thread>

namespace commgauge {

Connections::Connections(gloo::transport::Device& device, int rank, int size, Meeting& meeting,
                         Waiting& waiting)
    : transport_(device.createContext(rank, size)),
      meeting_(meeting),
      waiting_(waiting),
      links_(static_cast<std::size_t>(size)) {
  transport_->setTimeout(gloo_timeout);
}

void Connections::open(int peer) {
  const std::scoped_lock lock(mutex_);
  if (link(peer).state != State::unused) return;
  try {
    const std::vector<char> address = transport_->createPair(peer)->address().bytes();
    link(peer).state = State::offered;
    meeting_.post({Word::Kind::address, peer, {address.begin(), address.end()}});
  } catch (const std::exception& error) {
    settle(peer, error.what());
  }
}

void Connections::take_address(int peer, const std::string& address) {
  if (peer < 0 || peer >= transport_->size) return;
  const std::scoped_lock lock(mutex_);
  open(peer);
  if (link(peer).state != State::offered) return;
  link(peer).state = State::connecting;
  const auto connect = [this, peer, address] {
    try {
      transport_->getPair(peer)->connect({address.begin(), address.end()});
      settle(peer, nullptr);
    } catch (const std::exception& error) {
      settle(peer, error.what());
    }
  };
  try {
    std::thread(connect).detach();
  } catch (const std::system_error& error) {
    settle(peer, error.what());
  }
}

void Connections::settle(int peer, const char* failure) {
  const std::scoped_lock lock(mutex_);
  if (failure != nullptr) link(peer).failure = failure;
  link(peer).state = failure == nullptr ? State::ready : State::failed;
  settled_.notify_all();
}

void Connections::await(int peer) {
  open(peer);
  std::unique_lock lock(mutex_);
  waiting_.to_connect = true;
  settled_.wait(lock, [&] { return link(peer).state >= State::ready; });
  waiting_.to_connect = false;
  if (link(peer).state == State::failed) throw std::runtime_error(link(peer).failure);
}

// If the peer has died or given up, the meeting says so, and the watchdog ends this process.
void Connections::report_loss(int peer, const std::exception& error) {
  if (meeting_.await(2, [](const Meeting::News& news) { return news.ending.has_value(); })) {
    while (true) std::this_thread::sleep_for(gloo_timeout);
  }
  throw std::runtime_error(
      fmt::format("Gloo has no connection to rank {}: {}", peer, error.what()));
}

}  // namespace commgauge
