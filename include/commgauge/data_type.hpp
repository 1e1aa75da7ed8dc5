// Element types and reduction operators, under nccl-tests' names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace commgauge {

enum class DataType : std::uint8_t {
  int8,
  uint8,
  int32,
  uint32,
  int64,
  uint64,
  half,
  bfloat16,
  float32,
  float64,
  // These come only from other tools' logs.
  f8e4m3,
  f8e5m2,
};

constexpr auto names_of(DataType /*tag*/) {
  return std::array{"int8", "uint8",    "int32", "uint32", "int64",  "uint64",
                    "half", "bfloat16", "float", "double", "f8e4m3", "f8e5m2"};
}

constexpr std::size_t size_of(DataType type) {
  return std::array<std::size_t, 12>{1, 1, 4, 4, 8, 8, 2, 2, 4, 8, 1, 1}.at(
      static_cast<std::size_t>(type));
}

// `mulsum` comes only from other tools' logs.
enum class Reduction : std::uint8_t { sum, prod, min, max, avg, mulsum };

constexpr auto names_of(Reduction /*tag*/) {
  return std::array{"sum", "prod", "min", "max", "avg", "mulsum"};
}

}  // namespace commgauge
