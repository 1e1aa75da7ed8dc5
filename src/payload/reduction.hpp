// Reductions on the host, for libraries that lack a type or bring none of their own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "commgauge/data_type.hpp"
#include "payload/small_floats.hpp"

namespace commgauge::payload {

template <DataType type>
using Stored = std::tuple_element_t<
    static_cast<std::size_t>(type),
    std::tuple<std::int8_t, std::uint8_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t,
               std::uint16_t, std::uint16_t, float, double>>;

// Integers wrap.
template <Reduction reduction, class T>
T combine(T a, T b) {
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  if constexpr (reduction == Reduction::min) return std::min(a, b);
  if constexpr (reduction == Reduction::max) return std::max(a, b);
  if constexpr (reduction == Reduction::prod)
    return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b));
  return static_cast<T>(static_cast<Wide>(a) + static_cast<Wide>(b));
}

// `out` may be either operand.
template <DataType type, Reduction reduction>
void reduce(void* out, const void* left, const void* right, std::size_t count) {
  auto* const result = static_cast<Stored<type>*>(out);
  const auto* const a = static_cast<const Stored<type>*>(left);
  const auto* const b = static_cast<const Stored<type>*>(right);
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (type == DataType::half) {
      result[i] = to_half(combine<reduction>(from_half(a[i]), from_half(b[i])));
    } else if constexpr (type == DataType::bfloat16) {
      result[i] = to_bfloat16(combine<reduction>(from_bfloat16(a[i]), from_bfloat16(b[i])));
    } else {
      result[i] = combine<reduction>(a[i], b[i]);
    }
  }
}

using Reducer = void (*)(void* out, const void* left, const void* right, std::size_t count);

// For the types up to double, and the reductions up to max.
Reducer reducer_for(DataType type, Reduction reduction);

}  // namespace commgauge::payload
