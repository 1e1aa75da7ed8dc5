#include "commgauge/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <utility>

#include "commgauge/error.hpp"
#include "commgauge/names.hpp"
#include "results/numbers.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using Suffixes = std::initializer_list<std::pair<std::string_view, double>>;

// A positive number times the factor of the suffix that follows it.
std::optional<double> parse_scaled(std::string_view text, Suffixes suffixes) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const double number = take_number<double>(text).value_or(0);
  if (number <= 0) return std::nullopt;
  std::string suffix(text);
  std::erase(suffix, ' ');
  for (const auto& [name, factor] : suffixes) {
    if (name == suffix) return number * factor;
  }
  return std::nullopt;
}

// "400Gb" or "50GB", whichever way a rate ends.
std::string without_time(std::string_view rate) {
  std::string plain(rate);
  if (plain.ends_with("/s") || plain.ends_with("ps")) plain.resize(plain.size() - 2);
  if (plain.ends_with("bit")) plain.resize(plain.size() - 2);
  return plain;
}

}  // namespace

Bytes parse_size(std::string_view text) {
  std::string lower = lower_case(text);
  if (lower.ends_with("ib")) lower.erase(lower.size() - 2, 1);
  const auto bytes = parse_scaled(lower, {{"", 1},
                                          {"b", 1},
                                          {"k", 0x1p10},
                                          {"kb", 0x1p10},
                                          {"m", 0x1p20},
                                          {"mb", 0x1p20},
                                          {"g", 0x1p30},
                                          {"gb", 0x1p30},
                                          {"t", 0x1p40},
                                          {"tb", 0x1p40}});
  if (!bytes || *bytes < 1) {
    throw InputError(
        fmt::format("'{}' is not a size; give at least 1 byte, as in 8, 4K or 1.5M", text));
  }
  if (*bytes > static_cast<double>(largest_size)) {
    throw InputError(fmt::format("'{}' is over the largest size, 1T", text));
  }
  return static_cast<Bytes>(*bytes);
}

std::uint64_t parse_shape(std::string_view text) {
  std::uint64_t elements = 1;
  for (std::string_view rest = text;; rest.remove_prefix(1)) {
    const std::uint64_t extent = take_number<std::uint64_t>(rest).value_or(0);
    if (extent == 0 || (!rest.empty() && rest[0] != 'x' && rest[0] != 'X')) {
      throw InputError(fmt::format("'{}' is not a shape; write it as 3x224x224", text));
    }
    if (extent > largest_size / elements) {
      throw InputError(fmt::format("'{}' is over the largest size, 1T", text));
    }
    elements *= extent;
    if (rest.empty()) return elements;
  }
}

double parse_duration(std::string_view text) {
  constexpr double year_s = 365 * 86400.0;
  const auto seconds = parse_scaled(
      lower_case(text), {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (!seconds || *seconds > year_s) {
    throw InputError(fmt::format(
        "'{}' is not a duration; give more than 0 seconds and at most a year, as in 30, 0.5 or 10m",
        text));
  }
  return *seconds;
}

double parse_latency(std::string_view text) {
  const auto us = parse_scaled(
      lower_case(text), {{"", 1}, {"us", 1}, {"µs", 1}, {"ns", 1e-3}, {"ms", 1e3}, {"s", 1e6}});
  if (us && *us <= 1e7) return *us;
  throw InputError(
      fmt::format("'{}' is not a latency; give one above 0, as in 5us or 800ns", text));
}

double parse_rate(std::string_view text) {
  const std::string plain = without_time(text);
  const bool bytes = plain.ends_with('B');
  const auto giga = parse_scaled(lower_case(plain), {{"mb", 1e-3}, {"gb", 1}, {"tb", 1e3}});
  if (!giga) {
    throw InputError(
        fmt::format("'{}' is not a rate; give its unit, as in 400Gb/s or 50GB/s", text));
  }
  return bytes ? *giga : *giga / 8;
}

RateUnit unit_of_rate(std::string_view text) {
  const std::string plain = without_time(text);
  if (lower_case(plain).ends_with("mb"))
    return plain.ends_with('B') ? RateUnit::megabytes : RateUnit::megabits;
  return plain.ends_with('B') ? RateUnit::gigabytes : RateUnit::gigabits;
}

std::string format_size(Bytes bytes) {
  for (const auto& [unit, letter] : {std::pair{gibibyte, 'G'}, {mebibyte, 'M'}, {kibibyte, 'K'}}) {
    if (bytes >= unit && bytes % unit == 0) return fmt::format("{}{}", bytes / unit, letter);
  }
  return fmt::to_string(bytes);
}

std::string format_memory(Bytes bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:g} {}", std::round(amount * 10) / 10, units.at(unit));
}

std::string format_number(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{:g}", value);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::clamp(3 - magnitude, 0, 12));
}

std::string format_time(double time_us) {
  if (time_us >= 1e6) return format_number(time_us / 1e6) + " s";
  return time_us >= 1e3 ? format_number(time_us / 1e3) + " ms" : format_number(time_us) + " us";
}

std::string format_rounded(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{:g}", value);
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value))));
  std::string text = fmt::format("{:.{}f}", value, std::clamp(2 - magnitude, 0, 12));
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string format_rate(double GBps, RateUnit unit) {
  return fmt::format("{} {}", format_rounded(in_unit(GBps, unit)), name_of(unit));
}

}  // namespace commgauge
