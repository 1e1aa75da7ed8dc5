// Sizes, durations and rates as people type and read them. The parsers throw InputError.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace commgauge {

struct Interval {
  double low = 0;
  double high = 0;
};

using Bytes = std::uint64_t;

inline constexpr Bytes kibibyte = 1024;
inline constexpr Bytes mebibyte = 1024 * kibibyte;
inline constexpr Bytes gibibyte = 1024 * mebibyte;
inline constexpr Bytes largest_size = 1024 * gibibyte;

// "8", "4K", "1.5M", "2GiB": powers of 1024, either case. From 1 byte to `largest_size`.
Bytes parse_size(std::string_view text);

// The elements of a tensor such as "3x224x224".
std::uint64_t parse_shape(std::string_view text);

// Seconds: "30", "0.5", "90s", "10m", "2h".
double parse_duration(std::string_view text);

// Microseconds: "5", "5us", "800ns", "0.2ms".
double parse_latency(std::string_view text);

enum class RateUnit : std::uint8_t { gigabytes, gigabits, megabytes, megabits };

constexpr auto names_of(RateUnit /*tag*/) { return std::array{"GB/s", "Gb/s", "MB/s", "Mb/s"}; }

constexpr double in_unit(double GBps, RateUnit unit) {
  return GBps * std::array{1, 8, 1000, 8000}.at(static_cast<std::size_t>(unit));
}

// GB/s from "400Gb/s", "50GB/s" or "400Mbit/s". A small b is a bit.
double parse_rate(std::string_view text);
// The unit in which that is written, or the nearest.
RateUnit unit_of_rate(std::string_view text);

// Exact, and accepted by parse_size: "8", "4K", "602112".
std::string format_size(Bytes bytes);

// Rounded, with a unit: "1.5 GiB".
std::string format_memory(Bytes bytes);

// Four significant digits and no exponent, so that a small value never reads as zero.
std::string format_number(double value);

// With a unit that suits it: "1.250 ms".
std::string format_time(double time_us);

// Three significant digits, as a sentence would have it: "99.3", "50", "1234".
std::string format_rounded(double value);

std::string format_rate(double GBps, RateUnit unit);

}  // namespace commgauge
