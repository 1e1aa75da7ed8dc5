#include "payload/content.hpp"

#include <algorithm>
#include <bit>

namespace commgauge::payload {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Capacity {
  std::uint32_t limit;
  std::uint32_t most_addends;
};

Capacity capacity_of(DataType type) {
  switch (type) {
    case DataType::int8:
    case DataType::uint8:
      return {127, 8};
    case DataType::bfloat16:
      return {256, 8};
    case DataType::half:
      return {2048, 32};
    case DataType::float32:
      return {1U << 24U, 2048};
    default:
      return {1U << 30U, 16384};
  }
}

double rounded_to(DataType type, double value) {
  switch (type) {
    case DataType::half:
      return from_half(to_half(static_cast<float>(value)));
    case DataType::bfloat16:
      return from_bfloat16(to_bfloat16(static_cast<float>(value)));
    case DataType::float32:
      return static_cast<float>(value);
    default:
      return value;
  }
}

std::uint64_t words_in(std::uint64_t bytes) { return (bytes + 7) / 8; }

// Hands `loop` a copy whose kind the compiler knows, which takes the branches out of it.
template <class Loop>
auto specialised(const Content& content, Loop loop) {
  if (content.kind == Kind::constant) return loop(Content{.flip = content.flip});
  if (content.kind == Kind::message) {
    return loop(Content{.kind = Kind::message, .seed = content.seed, .flip = content.flip});
  }
  Content copy = content;
  if (content.type == DataType::float32 && content.reduction == Reduction::sum) {
    copy.width = 4;
    return loop(copy);
  }
  return loop(copy);
}

}  // namespace

Content message(std::uint64_t round, int source, int stream) {
  const std::uint64_t sender = mix(mix(round + 1) + static_cast<std::uint64_t>(source));
  return {.kind = Kind::message, .seed = mix(sender + static_cast<std::uint64_t>(stream))};
}

Content operand(std::uint64_t round, DataType type, Reduction reduction, int rank, int ranks) {
  const auto [limit, most_addends] = capacity_of(type);
  const std::uint32_t addends = std::min(most_addends, static_cast<std::uint32_t>(ranks));
  return {.kind = Kind::operand,
          .type = type,
          .reduction = reduction,
          .width = static_cast<std::uint32_t>(size_of(type)),
          .rank = static_cast<std::uint32_t>(rank),
          .ranks = static_cast<std::uint32_t>(ranks),
          .addends = addends,
          .limit = limit,
          .bases = (limit - addends * (addends - 1) / 2) / addends,
          .seed = mix(round + 1),
          .reciprocal = rounded_to(type, 1.0 / ranks)};
}

Content result_of(Content operand, std::uint64_t first_element) {
  operand.kind = Kind::result;
  operand.first = first_element;
  return operand;
}

Content poison_for(Content expected) {
  // No result has all bits set, and a message differs from its inverse in every bit.
  if (expected.kind != Kind::message) expected.kind = Kind::constant;
  expected.flip = ~expected.flip;
  return expected;
}

Content filler() { return {.flip = 0x3c3c3c3c3c3c3c3cU}; }

[[gnu::flatten]] void fill(unsigned char* data, std::uint64_t bytes, const Content& content,
                           std::uint64_t first_word, std::uint64_t last_word) {
  const std::uint64_t end = std::min(last_word, words_in(bytes));
  specialised(content, [=](const Content known) {
    for (std::uint64_t i = first_word; i < end; ++i) fill_word(data, bytes, known, i);
  });
}

[[gnu::flatten]] std::uint64_t first_difference(const unsigned char* data, std::uint64_t bytes,
                                                const Content& content, std::uint64_t first_word,
                                                std::uint64_t last_word) {
  const std::uint64_t end = std::min(last_word, words_in(bytes));
  return specialised(content, [=](const Content known) {
    for (std::uint64_t i = first_word; i < end; ++i) {
      const std::uint64_t offset = check_word(data, bytes, known, i);
      if (offset != no_difference) return offset;
    }
    return no_difference;
  });
}

}  // namespace commgauge::payload
