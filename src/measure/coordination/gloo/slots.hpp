// Gloo matches messages by their slot.
#pragma once

#include <gloo/types.h>

#include <cstdint>

namespace commgauge {

enum class GlooTag : std::uint8_t { control, measured, signal, password, first_topic };

// For sends and receives. Gloo's collectives take the tag, and have prefixes of their own.
inline std::uint64_t slot_of(GlooTag tag, std::uint32_t offset = 0) {
  constexpr std::uint8_t prefix = 0x40;
  return gloo::Slot::build(prefix, static_cast<std::uint32_t>(tag) + offset);
}

}  // namespace commgauge
