#include "measure/coordination/gloo/connections.hpp"

#include <fmt/format.h>
#include <gloo/transport/tcp/address.h>
#include <gloo/transport/unbound_buffer.h>

#include <thread>

#include "measure/coordination/gloo/slots.hpp"
#include "measure/coordination/meeting/crypto.hpp"

namespace commgauge {
namespace {

// Gloo gives it only as "[10.0.0.1]:40000".
// Not from its text, in which Gloo prints the port with its bytes swapped.
sockaddr_storage socket_of(const gloo::transport::Address& address) {
  return gloo::transport::tcp::Address(address.bytes()).getSockaddr();
}

}  // namespace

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
    link(peer).password = random_secret();
    meeting_.post({Word::Kind::address, peer,
                   link(peer).password + std::string(address.begin(), address.end())});
  } catch (const std::exception& error) {
    settle(peer, error.what());
  }
}

void Connections::take_address(int peer, const std::string& offer) {
  if (peer < 0 || peer >= transport_->size) return;
  const std::scoped_lock lock(mutex_);
  open(peer);
  if (link(peer).state != State::offered) return;
  link(peer).state = State::connecting;
  try {
    std::thread(&Connections::connect, this, peer, offer).detach();
  } catch (const std::system_error& error) {
    settle(peer, error.what());
  }
}

// Gloo takes the first caller on its port for the peer. If that was a stranger, such as a port
// scanner, the run ends with no verdict, since the link would else count as dead.
void Connections::connect(int peer, const std::string& offer) {
  const auto& pair = transport_->getPair(peer);
  bool has_caller = !is_listened_on(socket_of(pair->address()));
  try {
    const std::string address = offer.substr(random_secret_length);
    pair->connect({address.begin(), address.end()});
    has_caller = true;
    if (exchanges_passwords(peer, offer.substr(0, random_secret_length)))
      return settle(peer, nullptr);
  } catch (const std::exception& error) {
    if (!has_caller) return settle(peer, error.what());
  }
  if (!has_job_ended(0.5)) {
    meeting_.post({Word::Kind::ending, static_cast<int>(RunState::failed),
                   fmt::format("something other than rank {} connected to a Gloo port of rank {}. "
                               "Look for a port scanner, and run again",
                               peer, transport_->rank)});
  }
}

bool Connections::exchanges_passwords(int peer, std::string theirs) {
  std::string heard(random_secret_length, '\0');
  const auto outgoing = transport_->createUnboundBuffer(theirs.data(), theirs.size());
  const auto incoming = transport_->createUnboundBuffer(heard.data(), heard.size());
  incoming->recv(peer, slot_of(GlooTag::password));
  outgoing->send(peer, slot_of(GlooTag::password));
  incoming->waitRecv();
  outgoing->waitSend();
  return is_same_signature(heard, link(peer).password);
}

// If a peer has died or given up, the meeting says so, and the watchdog ends this process.
bool Connections::has_job_ended(double patience_s) {
  return meeting_.await(patience_s,
                        [](const Meeting::News& news) { return news.ending.has_value(); });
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

void Connections::report_loss(int peer, const std::exception& error) {
  if (has_job_ended(2)) {
    while (true) std::this_thread::sleep_for(gloo_timeout);
  }
  throw std::runtime_error(
      fmt::format("Gloo has no connection to rank {}: {}", peer, error.what()));
}

}  // namespace commgauge
