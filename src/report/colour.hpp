// Colour for the few words that a reader looks for first.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace commgauge {

enum class Tone : std::uint8_t { good, bad, doubtful, strong };

// A stream has no colour until this is called.
void enable_colour(std::ostream& out);

// `text` as it is to be written to `out`.
std::string coloured(std::ostream& out, Tone tone, std::string_view text);

}  // namespace commgauge
