// Reductions done the plain way, rounding to the element type after every step. Tests hold the
// product's closed-form results against them.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "commgauge/data_type.hpp"
#include "payload/small_floats.hpp"

namespace doubles {

using Block = std::vector<unsigned char>;
using commgauge::DataType;
using commgauge::Reduction;

template <class Stored, class Widen, class Narrow>
Block reduce_as(const std::vector<Block>& inputs, Reduction reduction, Widen widen, Narrow narrow) {
  const auto load = [&](const Block& block, std::size_t at) {
    Stored value{};
    std::memcpy(&value, &block[at], sizeof value);
    return value;
  };
  Block result = inputs.front();
  for (std::size_t at = 0; at < result.size(); at += sizeof(Stored)) {
    Stored total = load(result, at);
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      const double a = widen(total);
      const double b = widen(load(inputs[i], at));
      total = narrow(std::array{a + b, a * b, std::min(a, b), std::max(a, b), a + b}.at(
          static_cast<std::size_t>(reduction)));
    }
    if (reduction == Reduction::avg) {
      // As NCCL does: whole numbers are divided, and others multiplied by a rounded reciprocal.
      const auto count = static_cast<double>(inputs.size());
      const double reciprocal = widen(narrow(1 / count));
      const bool whole = widen(narrow(0.5)) == 0;
      total = narrow(whole ? widen(total) / count : widen(total) * reciprocal);
    }
    std::memcpy(&result[at], &total, sizeof total);
  }
  return result;
}

template <class T>
Block reduce_as(const std::vector<Block>& inputs, Reduction reduction) {
  return reduce_as<T>(
      inputs, reduction, [](T value) { return static_cast<double>(value); },
      [](double value) { return static_cast<T>(value); });
}

inline Block reduce(const std::vector<Block>& inputs, DataType type, Reduction reduction) {
  namespace payload = commgauge::payload;
  const auto small = [&](auto widen, auto narrow) {
    return reduce_as<std::uint16_t>(
        inputs, reduction, widen, [=](double value) { return narrow(static_cast<float>(value)); });
  };
  switch (type) {
    case DataType::int8:
      return reduce_as<std::int8_t>(inputs, reduction);
    case DataType::uint8:
      return reduce_as<std::uint8_t>(inputs, reduction);
    case DataType::int32:
      return reduce_as<std::int32_t>(inputs, reduction);
    case DataType::uint32:
      return reduce_as<std::uint32_t>(inputs, reduction);
    case DataType::int64:
      return reduce_as<std::int64_t>(inputs, reduction);
    case DataType::uint64:
      return reduce_as<std::uint64_t>(inputs, reduction);
    case DataType::half:
      return small(payload::from_half, payload::to_half);
    case DataType::bfloat16:
      return small(payload::from_bfloat16, payload::to_bfloat16);
    case DataType::float32:
      return reduce_as<float>(inputs, reduction);
    default:
      return reduce_as<double>(inputs, reduction);
  }
}

}  // namespace doubles
