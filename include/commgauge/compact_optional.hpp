#pragma once

#include <compare>
#include <limits>
#include <optional>
#include <type_traits>

namespace commgauge {

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

// A std::optional of a number in half the room: the lowest value of T stands for none.
template <Arithmetic T>
class CompactOptional {
 public:
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's name

  constexpr CompactOptional() = default;
  constexpr CompactOptional(std::nullopt_t /*none*/) {}
  template <Arithmetic U>
  constexpr CompactOptional(U value) : value_(static_cast<T>(value)) {}
  template <Arithmetic U>
  constexpr CompactOptional(std::optional<U> value)
      : value_(value ? static_cast<T>(*value) : none) {}

  constexpr operator std::optional<T>() const {
    return has_value() ? std::optional(value_) : std::nullopt;
  }

  [[nodiscard]] constexpr bool has_value() const { return value_ != none; }
  constexpr explicit operator bool() const { return has_value(); }
  constexpr const T& operator*() const { return value_; }
  constexpr T& operator*() { return value_; }
  [[nodiscard]] constexpr T value() const {
    if (!has_value()) throw std::bad_optional_access();
    return value_;
  }
  constexpr T& value() {
    if (!has_value()) throw std::bad_optional_access();
    return value_;
  }
  template <Arithmetic U>
  [[nodiscard]] constexpr T value_or(U other) const {
    return has_value() ? value_ : static_cast<T>(other);
  }

  constexpr T& emplace(T value = {}) { return value_ = value; }
  constexpr void reset() { value_ = none; }

  // As with std::optional, none is less than every number.
  constexpr auto operator<=>(const CompactOptional&) const = default;
  constexpr bool operator==(const CompactOptional&) const = default;
  constexpr bool operator==(std::nullopt_t /*none*/) const { return !has_value(); }
  constexpr bool operator==(const std::optional<T>& other) const {
    return *this == CompactOptional(other);
  }
  constexpr auto operator<=>(const std::optional<T>& other) const {
    return *this <=> CompactOptional(other);
  }
  template <Arithmetic U>
  constexpr bool operator==(U other) const {
    return std::is_eq(*this <=> other);
  }
  template <Arithmetic U>
  constexpr std::partial_ordering operator<=>(U other) const {
    if (!has_value()) return std::partial_ordering::less;
    return static_cast<double>(value_) <=> static_cast<double>(other);
  }

 private:
  static constexpr T none = std::numeric_limits<T>::lowest();

  T value_ = none;
};

}  // namespace commgauge
