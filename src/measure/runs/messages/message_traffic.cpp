#include "measure/runs/messages/message_traffic.hpp"

#include <numeric>
#include <random>

namespace commgauge {
namespace {

// Too many for a branch predictor to learn, and few enough to stay in the cache.
constexpr std::size_t destination_count = std::size_t{1} << 16U;
constexpr std::uint64_t stamp_step = 0x9e3779b97f4a7c15;

std::uint64_t sum_of_words(std::span<const std::byte> bytes) {
  std::uint64_t sum = 0;
  const std::size_t words = bytes.size() / sizeof sum;
  for (std::size_t i = 0; i < words; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + i * sizeof word, sizeof word);
    sum += word;
  }
  for (const std::byte rest : bytes.subspan(words * sizeof sum)) {
    sum += std::to_integer<std::uint64_t>(rest);
  }
  return sum;
}

}  // namespace

MessageTraffic::MessageTraffic(Mailbox& box, Payload payload, Bytes bytes, Destinations pattern,
                               Heartbeat& heartbeat)
    : box_(box),
      payload_(payload),
      heartbeat_(heartbeat),
      forwarding_{pattern == Destinations::hotspot ? 1 : static_cast<std::uint64_t>(box.size())},
      destinations_(destination_count),
      vector_(payload == Payload::vector ? bytes / sizeof(std::int64_t) : 0),
      string_(payload == Payload::string ? bytes : 0, ' ') {
  std::mt19937_64 random(static_cast<std::uint64_t>(box.rank()));
  first_stamp_ = random();
  for (int& destination : destinations_) destination = forwarding_.next(random());
  for (std::int64_t& value : vector_) value = static_cast<std::int64_t>(random());
  for (char& letter : string_) letter = static_cast<char>('a' + random() % 26);
  box.attach(tally_);
  box.attach(forwarding_);
}

template <class Visitor>
void MessageTraffic::for_each_message(Visitor visit) const {
  const int* const destinations = destinations_.data();
  const std::uint64_t count = count_;
  const std::uint64_t per_beat = vector_.size() + string_.size() > 64 ? 1 : 1024;
  std::uint64_t stamp = first_stamp_;
  for (std::uint64_t i = 0; i < count; heartbeat_.beat()) {
    for (const std::uint64_t end = std::min(count, i + per_beat); i < end; ++i) {
      visit(destinations[i % destination_count], stamp += stamp_step);
    }
  }
}

// The stamp takes the place of the first word.
void MessageTraffic::send_blocks(auto& contents, auto handler) {
  for_each_message([&, &box = box_](int to, std::uint64_t stamp) {
    std::memcpy(contents.data(), &stamp, sizeof stamp);
    box.async(to, handler, contents);
  });
}

void MessageTraffic::send(std::uint64_t count) {
  first_stamp_ += count_ * stamp_step;
  count_ = count;
  tally_ = {};
  Mailbox& box = box_;
  constexpr auto add = [](Tally& tally, std::uint64_t stamp) { tally.add(stamp); };
  switch (payload_) {
    case Payload::int64:
      for_each_message([&box, add](int to, std::uint64_t stamp) { box.async(to, add, stamp); });
      break;
    case Payload::vector:
      send_blocks(vector_, [](Tally& tally, std::span<const std::int64_t> values) {
        tally.add(sum_of_words(std::as_bytes(values)));
      });
      break;
    case Payload::string:
      send_blocks(string_, [](Tally& tally, std::string_view text) {
        tally.add(sum_of_words(std::as_bytes(std::span(text))));
      });
      break;
    case Payload::alternating:
      for_each_message([&box, add](int to, std::uint64_t stamp) {
        constexpr auto add_other = [](Tally& tally, std::uint64_t value) { tally.add(~value); };
        stamp % 2 == 0 ? box.async(to, add, stamp) : box.async(to, add_other, stamp);
      });
      break;
    case Payload::forwarding:
      for_each_message([&box](int to, std::uint64_t first) {
        box.async(
            to,
            [](Mailbox& here, Tally& tally, const Forwarding& onward, std::uint64_t stamp) {
              tally.add(stamp);
              here.async(onward.next(stamp * stamp), decltype(add)(), stamp + 1);
            },
            first);
      });
      break;
  }
  box.barrier();
}

void MessageTraffic::send_nothing() {
  box_.async((box_.rank() + 1) % box_.size(), [] {});
  box_.barrier();
}

std::vector<Tally> MessageTraffic::expected() const {
  const auto block =
      vector_.empty() ? std::as_bytes(std::span(string_)) : std::as_bytes(std::span(vector_));
  const std::uint64_t rest = block.empty() ? 0 : sum_of_words(block.subspan(sizeof first_stamp_));
  std::vector<Tally> tallies(static_cast<std::size_t>(box_.size()));
  const auto of = [&](int rank) -> Tally& { return tallies[static_cast<std::size_t>(rank)]; };
  for_each_message([&](int to, std::uint64_t stamp) {
    of(to).add(payload_ == Payload::alternating && stamp % 2 == 1 ? ~stamp : stamp + rest);
    if (payload_ == Payload::forwarding) of(forwarding_.next(stamp * stamp)).add(stamp + 1);
  });
  return tallies;
}

}  // namespace commgauge
