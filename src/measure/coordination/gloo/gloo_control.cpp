#include "measure/coordination/gloo/gloo_control.hpp"

#include <gloo/barrier.h>
#include <gloo/broadcast.h>
#include <gloo/gather.h>

#include <algorithm>
#include <numeric>

#include "measure/coordination/gloo/gloo_messenger.hpp"
#include "measure/coordination/gloo/group_context.hpp"
#include "measure/coordination/gloo/slots.hpp"

namespace commgauge {
namespace {

class GlooControl final : public Control {
 public:
  GlooControl(Connections& connections, std::vector<int> ranks)
      : Control(static_cast<int>(std::ranges::find(ranks, connections.transport().rank) -
                                 ranks.begin()),
                static_cast<int>(ranks.size())),
        connections_(connections),
        ranks_(std::move(ranks)),
        context_(group_context(connections, rank(), ranks_)) {}

  [[nodiscard]] const std::shared_ptr<gloo::Context>& context() const { return context_; }

  void barrier() const override {
    gloo::BarrierOptions options(context_);
    gloo::barrier(options);
  }

  void broadcast_bytes(std::span<std::byte> bytes) const override {
    if (bytes.empty()) return;
    gloo::BroadcastOptions options(context_);
    options.setRoot(0);
    options.setOutput(bytes.data(), bytes.size());
    gloo::broadcast(options);
  }

  void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) const override {
    if (own.empty()) return;
    gloo::GatherOptions options(context_);
    options.setRoot(0);
    options.setInput(const_cast<std::byte*>(own.data()), own.size());
    if (rank() == 0) options.setOutput(all.data(), all.size());
    gloo::gather(options);
  }

  void sum(std::span<std::uint64_t> values) const override {
    std::vector<std::uint64_t> all(rank() == 0 ? values.size() * ranks_.size() : 0);
    gather_bytes(std::as_bytes(values), std::as_writable_bytes(std::span(all)));
    for (std::size_t i = values.size(); i < all.size(); ++i) values[i % values.size()] += all[i];
    broadcast_bytes(std::as_writable_bytes(values));
  }

  // Gloo's all-reduce goes round a ring, which takes too many steps on a large job.
  void max(std::span<double> values) const override {
    for (int distance = 1; distance < size(); distance *= 2)
      shift_and_keep_larger(values, (rank() + distance) % size(),
                            (rank() + size() - distance) % size());
  }

  void max_politely(std::span<double> values) const override { max(values); }

  void max_with(int peer, std::span<double> values) const override {
    shift_and_keep_larger(values, peer, peer);
  }

  [[nodiscard]] std::unique_ptr<Control> split(std::optional<int> colour, int key) const override {
    struct Wish {
      std::optional<int> colour;
      int key;
      int place;
    };
    std::vector<Wish> wishes = gather_value(Wish{colour, key, rank()});
    broadcast(wishes);
    if (!colour) return nullptr;
    std::ranges::stable_sort(wishes, {}, &Wish::key);
    std::vector<int> places;
    for (const Wish& wish : wishes) {
      if (wish.colour == colour) places.push_back(wish.place);
    }
    return subgroup(places);
  }

  [[nodiscard]] std::unique_ptr<Control> subgroup(const std::vector<int>& ranks) const override {
    std::vector<int> of_job;
    for (const int place : ranks) of_job.push_back(ranks_.at(static_cast<std::size_t>(place)));
    return std::make_unique<GlooControl>(connections_, std::move(of_job));
  }

  [[nodiscard]] std::unique_ptr<Messenger> messenger(Topic topic) const override {
    return gloo_messenger(connections_, context_, ranks_, topic);
  }

 private:
  void shift_and_keep_larger(std::span<double> values, int to, int from) const {
    std::vector<double> theirs(values.size());
    const auto in = context_->createUnboundBuffer(theirs.data(), values.size_bytes());
    const auto out = context_->createUnboundBuffer(values.data(), values.size_bytes());
    in->recv(from, slot_of(GlooTag::control));
    out->send(to, slot_of(GlooTag::control));
    in->waitRecv();
    out->waitSend();
    std::ranges::transform(values, theirs, values.begin(), std::ranges::max);
  }

  Connections& connections_;
  std::vector<int> ranks_;  // of the job
  std::shared_ptr<gloo::Context> context_;
};

}  // namespace

std::unique_ptr<Control> gloo_world(Connections& connections) {
  std::vector<int> ranks(static_cast<std::size_t>(connections.transport().size));
  std::iota(ranks.begin(), ranks.end(), 0);
  return std::make_unique<GlooControl>(connections, std::move(ranks));
}

std::shared_ptr<gloo::Context> gloo_context_of(const Control& control) {
  return dynamic_cast<const GlooControl&>(control).context();
}

}  // namespace commgauge
