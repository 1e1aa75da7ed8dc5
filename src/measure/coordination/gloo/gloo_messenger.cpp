#include "measure/coordination/gloo/gloo_messenger.hpp"

#include <fmt/format.h>

#include <deque>
#include <list>

#include "measure/coordination/gloo/slots.hpp"

namespace commgauge {
namespace {

// Gloo can only wait for a message, not test for one. So each ends in a mark, which shows in memory
// when it has come. A text travels as two: its length, and then itself.
constexpr char parcel_end = '.';
constexpr std::size_t length_digits = 15;

struct Parcel {
  Parcel(gloo::Context& group, std::string its_bytes)
      : bytes(std::move(its_bytes)),
        buffer(group.createUnboundBuffer(bytes.data(), bytes.size())) {}

  std::string bytes;
  std::unique_ptr<gloo::transport::UnboundBuffer> buffer;
  int sends = 0;
};

class GlooMessenger final : public Messenger {
 public:
  GlooMessenger(Connections& connections, std::shared_ptr<gloo::Context> group,
                const std::vector<int>& ranks, Topic topic)
      : connections_(connections),
        slot_(slot_of(GlooTag::first_topic, static_cast<std::uint32_t>(topic))),
        ranks_(ranks),
        post_(std::make_shared<Post>(std::move(group), ranks.size())) {
    connections.keep(post_);
  }

  void send(std::span<const int> peers, std::string text) override {
    Parcel& length = post_->sent.emplace_back(
        *post_->group, fmt::format("{:{}}{}", text.size(), length_digits, parcel_end));
    Parcel& body = post_->sent.emplace_back(*post_->group, std::move(text) + parcel_end);
    for (const int peer : peers) {
      const auto place = static_cast<std::size_t>(peer);
      connections_.open(ranks_[place]);
      post_->peers[place].unsent.insert(post_->peers[place].unsent.end(), {&length, &body});
    }
    poll();
  }

  std::optional<Message> receive() override {
    if (arrived_.empty()) poll();
    if (arrived_.empty()) return std::nullopt;
    Message message = std::move(arrived_.front());
    arrived_.pop_front();
    return message;
  }

  void flush() override {
    for (std::size_t place = 0; place < ranks_.size(); ++place) send_queued(place);
    for (Parcel& parcel : post_->sent) {
      for (; parcel.sends > 0; --parcel.sends) parcel.buffer->waitSend();
    }
    post_->sent.clear();
  }

 private:
  struct Peer {
    std::vector<Parcel*> unsent;  // until it is connected
    std::unique_ptr<Parcel> awaited;
    bool awaits_body = false;
  };
  struct Post {
    Post(std::shared_ptr<gloo::Context> its_group, std::size_t size)
        : group(std::move(its_group)), peers(size) {}

    std::shared_ptr<gloo::Context> group;
    std::vector<Peer> peers;
    std::list<Parcel> sent;
  };

  void poll() {
    for (std::size_t place = 0; place < ranks_.size(); ++place) {
      if (!connections_.is_ready(ranks_[place])) continue;
      send_queued(place);
      take_arrival(place);
    }
  }

  void send_queued(std::size_t place) {
    for (Parcel* parcel : std::exchange(post_->peers[place].unsent, {})) {
      parcel->buffer->send(static_cast<int>(place), slot_);
      ++parcel->sends;
    }
  }

  void take_arrival(std::size_t place) {
    Peer& peer = post_->peers[place];
    std::size_t next_bytes = length_digits;
    if (peer.awaited) {
      std::string& bytes = peer.awaited->bytes;
      if (static_cast<volatile char&>(bytes.back()) != parcel_end) return;
      peer.awaited->buffer->waitRecv();
      bytes.pop_back();
      peer.awaits_body = !peer.awaits_body;
      if (peer.awaits_body) {
        next_bytes = std::stoull(bytes);
      } else {
        arrived_.push_back({static_cast<int>(place), std::move(bytes)});
      }
    }
    peer.awaited = std::make_unique<Parcel>(*post_->group, std::string(next_bytes + 1, '\0'));
    peer.awaited->buffer->recv(static_cast<int>(place), slot_);
  }

  Connections& connections_;
  std::uint64_t slot_;
  const std::vector<int>& ranks_;
  std::shared_ptr<Post> post_;
  std::deque<Message> arrived_;
};

}  // namespace

std::unique_ptr<Messenger> gloo_messenger(Connections& connections,
                                          std::shared_ptr<gloo::Context> group,
                                          const std::vector<int>& ranks, Topic topic) {
  return std::make_unique<GlooMessenger>(connections, std::move(group), ranks, topic);
}

}  // namespace commgauge
