#pragma once

#include <cstdint>

namespace commgauge {

// Of integers and enums, with the mixing of SplitMix64. Every bit depends on every value.
template <class... Values>
std::uint64_t hash_of(Values... values) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t value) {
    hash += value + 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 30U) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27U) * 0x94d049bb133111ebU;
    hash ^= hash >> 31U;
  };
  (mix(static_cast<std::uint64_t>(values)), ...);
  return hash;
}

}  // namespace commgauge
