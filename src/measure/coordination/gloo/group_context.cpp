#include "measure/coordination/gloo/group_context.hpp"

#include <gloo/transport/unbound_buffer.h>

namespace commgauge {
namespace {

using gloo::transport::UnboundBuffer;

class GroupTransport final : public gloo::transport::Context {
 public:
  GroupTransport(Connections& connections, int own_place, std::vector<int> ranks)
      : Context(own_place, static_cast<int>(ranks.size())),
        connections_(connections),
        ranks_(std::move(ranks)) {
    setTimeout(gloo_timeout);
  }

  [[nodiscard]] Connections& connections() const { return connections_; }
  [[nodiscard]] int rank_at(int place) const { return ranks_[static_cast<std::size_t>(place)]; }

  // Collectives only ask whether there is one.
  std::unique_ptr<gloo::transport::Pair>& getPair(int place) override {
    connections_.open(rank_at(place));
    return connections_.transport().getPair(rank_at(place));
  }
  std::unique_ptr<gloo::transport::Pair>& createPair(int place) override { return getPair(place); }
  std::unique_ptr<UnboundBuffer> createUnboundBuffer(void* data, std::size_t bytes) override;

 private:
  Connections& connections_;
  std::vector<int> ranks_;
};

// It does not say which rank a completed message was of, which no collective asks.
class GroupBuffer final : public UnboundBuffer {
 public:
  GroupBuffer(const GroupTransport& group, void* data, std::size_t bytes)
      : UnboundBuffer(data, bytes),
        group_(group),
        connections_(group.connections()),
        buffer_(connections_.transport().createUnboundBuffer(data, bytes)) {}

  void send(int place, std::uint64_t slot, std::size_t offset, std::size_t bytes) override {
    receiver_ = group_.rank_at(place);
    connections_.with(receiver_, [&] { buffer_->send(receiver_, slot, offset, bytes); });
  }
  void recv(int place, std::uint64_t slot, std::size_t offset, std::size_t bytes) override {
    sender_ = group_.rank_at(place);
    connections_.with(sender_, [&] { buffer_->recv(sender_, slot, offset, bytes); });
  }
  void recv(std::vector<int> /*places*/, std::uint64_t /*slot*/, std::size_t /*offset*/,
            std::size_t /*bytes*/) override {
    throw std::logic_error("a group cannot receive from any rank");
  }

  bool waitSend(int* /*place*/, std::chrono::milliseconds /*timeout*/) override {
    bool is_done = false;
    connections_.with(receiver_, [&] { is_done = buffer_->waitSend(); });
    return is_done;
  }
  bool waitRecv(int* /*place*/, std::chrono::milliseconds /*timeout*/) override {
    bool is_done = false;
    connections_.with(sender_, [&] { is_done = buffer_->waitRecv(); });
    return is_done;
  }
  void abortWaitSend() override { buffer_->abortWaitSend(); }
  void abortWaitRecv() override { buffer_->abortWaitRecv(); }

 private:
  const GroupTransport& group_;
  Connections& connections_;
  std::unique_ptr<UnboundBuffer> buffer_;
  int receiver_ = 0;  // the last
  int sender_ = 0;
};

std::unique_ptr<UnboundBuffer> GroupTransport::createUnboundBuffer(void* data, std::size_t bytes) {
  return std::make_unique<GroupBuffer>(*this, data, bytes);
}

class GroupContext final : public gloo::Context {
 public:
  explicit GroupContext(std::shared_ptr<GroupTransport> transport)
      : Context(transport->rank, transport->size) {
    transportContext_ = std::move(transport);
    setTimeout(gloo_timeout);
  }
};

}  // namespace

std::shared_ptr<gloo::Context> group_context(Connections& connections, int own_place,
                                             std::vector<int> ranks) {
  return std::make_shared<GroupContext>(
      std::make_shared<GroupTransport>(connections, own_place, std::move(ranks)));
}

}  // namespace commgauge
