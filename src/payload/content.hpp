// What a buffer must hold, as a pure function of rank, position and round.
//
// The host and the GPU kernels share this code. Operands of reductions are small whole numbers,
// chosen so that every partial result is exact in the element type, in any order and at any rank
// count. The result at a position costs O(1), so verifying needs no reference reduction.
#pragma once

#include <cstddef>
#include <cstdint>

#include "commgauge/data_type.hpp"
#include "payload/small_floats.hpp"

namespace commgauge::payload {

enum class Kind : std::uint8_t {
  constant,  // every word is `flip`
  message,   // random bytes
  operand,   // one rank's input to a reduction
  result,    // the reduction of all operands
};

struct Content {
  Kind kind = Kind::constant;
  DataType type = DataType::float32;
  Reduction reduction = Reduction::sum;
  std::uint32_t width = 8;  // bytes of one element
  std::uint32_t rank = 0;
  std::uint32_t ranks = 1;
  std::uint32_t addends = 1;  // ranks with a term other than 0 in one position's sum
  std::uint32_t limit = 0;    // whole numbers up to this are exact in the type
  std::uint32_t bases = 0;    // how many values the smallest addend can take
  std::uint64_t seed = 0;
  std::uint64_t first = 0;  // position of the buffer's first element
  std::uint64_t flip = 0;
  double reciprocal = 1;  // 1 / ranks, rounded to the type
};

// `stream` tells apart the messages that one rank sends in one round.
Content message(std::uint64_t round, int source, int stream);
Content operand(std::uint64_t round, DataType type, Reduction reduction, int rank, int ranks);
Content result_of(Content operand, std::uint64_t first_element);

// Cannot pass for `expected`, so that data which never arrives is noticed.
Content poison_for(Content expected);

// An ordinary number in every type: zero pages, NaNs and subnormals would all change timings.
Content filler();

COMMGAUGE_ANYWHERE std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 32U)) * 0xd6e8feb86659fd93U;
  x = (x ^ (x >> 32U)) * 0xd6e8feb86659fd93U;
  return x ^ (x >> 32U);
}

// Maps the low half of a hash onto 0 .. count-1.
COMMGAUGE_ANYWHERE std::uint32_t pick(std::uint64_t hash, std::uint32_t count) {
  return static_cast<std::uint32_t>(((hash & 0xffffffffU) * count) >> 32U);
}

COMMGAUGE_ANYWHERE bool is_floating(DataType type) { return type >= DataType::half; }

COMMGAUGE_ANYWHERE std::uint64_t encode(DataType type, double value) {
  switch (type) {
    case DataType::half:
      return to_half(static_cast<float>(value));
    case DataType::bfloat16:
      return to_bfloat16(static_cast<float>(value));
    case DataType::float32:
      return same_bits<std::uint32_t>(static_cast<float>(value));
    case DataType::float64:
      return same_bits<std::uint64_t>(value);
    default:
      return static_cast<std::uint32_t>(value);
  }
}

// In these, `place` is how far this rank stands after the one that the position starts with.

COMMGAUGE_ANYWHERE std::uint32_t sum_value(const Content& c, std::uint64_t draw,
                                           std::uint32_t place) {
  const std::uint32_t base = 1 + pick(draw, c.bases);
  if (c.kind == Kind::result) return c.addends * base + c.addends * (c.addends - 1) / 2;
  return place < c.addends ? base + place : 0;
}

// Three factors of 2 to 5 stay within int8.
COMMGAUGE_ANYWHERE std::uint32_t product_value(const Content& c, std::uint64_t draw,
                                               std::uint32_t place) {
  std::uint32_t product = 1;
  for (std::uint32_t i = 0; i < 3 && i < c.ranks; ++i) {
    if (c.kind == Kind::result || place == i)
      product *= 2 + (static_cast<std::uint32_t>(draw >> (2 * i)) & 3U);
  }
  return product;
}

// The winner draws from one half of the range, and all others from the other half.
COMMGAUGE_ANYWHERE std::uint32_t extreme_value(const Content& c, std::uint64_t draw,
                                               std::uint32_t place) {
  const std::uint32_t half = c.limit / 2;
  const bool wins = c.kind == Kind::result || place == 0;
  const bool upper = wins == (c.reduction == Reduction::max);
  return 1 + (upper ? half : 0) + pick(wins ? draw : mix(draw + place), half);
}

// One power of two among zeros is exact whether the library divides first or last.
COMMGAUGE_ANYWHERE double average_value(const Content& c, std::uint64_t draw, std::uint32_t place) {
  if (!is_floating(c.type)) {
    const std::uint32_t whole = sum_value(c, draw, place) / (c.kind == Kind::result ? c.ranks : 1);
    return whole;
  }
  const double power = 1U << (draw & 7U);
  if (c.kind == Kind::result) return power * c.reciprocal;
  return place == 0 ? power : 0;
}

COMMGAUGE_ANYWHERE std::uint64_t element_at(const Content& c, std::uint64_t position) {
  const std::uint64_t hash = mix(c.seed + position);
  const std::uint64_t draw = hash >> 32U;
  const std::uint32_t start = pick(hash, c.ranks);
  const std::uint32_t place = c.rank - start + (c.rank < start ? c.ranks : 0);
  switch (c.reduction) {
    case Reduction::sum:
      return encode(c.type, sum_value(c, draw, place));
    case Reduction::prod:
      return encode(c.type, product_value(c, draw, place));
    case Reduction::avg:
      return encode(c.type, average_value(c, draw, place));
    default:
      return encode(c.type, extreme_value(c, draw, place));
  }
}

// Bytes 8 * index to 8 * index + 7 of the buffer, lowest first.
COMMGAUGE_ANYWHERE std::uint64_t word_at(const Content& c, std::uint64_t index) {
  if (c.kind == Kind::constant) return c.flip;
  if (c.kind == Kind::message) return mix(c.seed + index) ^ c.flip;
  const std::uint32_t per_word = c.width == 8 ? 1 : c.width == 4 ? 2 : c.width == 2 ? 4 : 8;
  std::uint64_t word = 0;
  for (std::uint32_t i = 0; i < per_word; ++i) {
    word |= element_at(c, c.first + index * per_word + i) << (8 * c.width * i);
  }
  return word;
}

inline constexpr std::uint64_t no_difference = ~std::uint64_t{0};

COMMGAUGE_ANYWHERE bool is_whole_word(const unsigned char* data, std::uint64_t bytes,
                                      std::uint64_t index) {
#ifdef __CUDA_ARCH__
  if (reinterpret_cast<std::uintptr_t>(data) % 8 != 0) return false;
#else
  static_cast<void>(data);
#endif
  return 8 * index + 8 <= bytes;
}

COMMGAUGE_ANYWHERE void fill_word(unsigned char* data, std::uint64_t bytes, const Content& c,
                                  std::uint64_t index) {
  std::uint64_t word = word_at(c, index);
  if (is_whole_word(data, bytes, index)) {
#ifdef __CUDA_ARCH__
    reinterpret_cast<std::uint64_t*>(data)[index] = word;
#else
    memcpy(data + 8 * index, &word, 8);
#endif
    return;
  }
  for (std::uint64_t at = 8 * index; at < bytes && at < 8 * index + 8; ++at, word >>= 8U) {
    data[at] = static_cast<unsigned char>(word);
  }
}

// The offset of the word's first wrong byte, or `no_difference`.
COMMGAUGE_ANYWHERE std::uint64_t check_word(const unsigned char* data, std::uint64_t bytes,
                                            const Content& c, std::uint64_t index) {
  std::uint64_t word = word_at(c, index);
  if (is_whole_word(data, bytes, index)) {
#ifdef __CUDA_ARCH__
    if (reinterpret_cast<const std::uint64_t*>(data)[index] == word) return no_difference;
#else
    if (memcmp(data + 8 * index, &word, 8) == 0) return no_difference;
#endif
  }
  for (std::uint64_t at = 8 * index; at < bytes && at < 8 * index + 8; ++at, word >>= 8U) {
    if (data[at] != static_cast<unsigned char>(word)) return at;
  }
  return no_difference;
}

// Both work on words `first_word` up to `last_word`, or to the end of the buffer.
void fill(unsigned char* data, std::uint64_t bytes, const Content& content,
          std::uint64_t first_word = 0, std::uint64_t last_word = no_difference);
std::uint64_t first_difference(const unsigned char* data, std::uint64_t bytes,
                               const Content& content, std::uint64_t first_word = 0,
                               std::uint64_t last_word = no_difference);

}  // namespace commgauge::payload
