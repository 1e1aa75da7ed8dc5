// half and bfloat16 as bit patterns, with the same rounding on the host and on a GPU.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define COMMGAUGE_ANYWHERE __host__ __device__ inline
#else
#define COMMGAUGE_ANYWHERE inline
#endif

namespace commgauge::payload {

template <class To, class From>
COMMGAUGE_ANYWHERE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Drops the lowest bits, rounding to nearest and ties to even.
COMMGAUGE_ANYWHERE std::uint32_t round_off(std::uint32_t bits, unsigned dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1U)) >> dropped;
}

COMMGAUGE_ANYWHERE std::uint16_t to_bfloat16(float value) {
  return static_cast<std::uint16_t>(round_off(same_bits<std::uint32_t>(value), 16));
}

COMMGAUGE_ANYWHERE float from_bfloat16(std::uint16_t bits) {
  return same_bits<float>(std::uint32_t{bits} << 16U);
}

// Scaling by 2^-112 moves a float's exponent onto half's, subnormal numbers included.
COMMGAUGE_ANYWHERE std::uint16_t to_half(float value) {
  const auto scaled = same_bits<std::uint32_t>(value * 0x1p-112F);
  const std::uint32_t magnitude = round_off(scaled & 0x7fffffffU, 13);
  return static_cast<std::uint16_t>((scaled >> 31U << 15U) |
                                    (magnitude < 0x7c00U ? magnitude : 0x7c00U));
}

// Infinity and NaN come back as finite numbers above half's range.
COMMGAUGE_ANYWHERE float from_half(std::uint16_t bits) {
  const std::uint32_t wide = bits;
  return same_bits<float>((wide >> 15U << 31U) | ((wide & 0x7fffU) << 13U)) * 0x1p112F;
}

}  // namespace commgauge::payload
