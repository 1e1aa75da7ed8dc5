// Proves that a class holds no address, even among private members or a lambda's captures.
//
// The language refuses to make pointers, references and unions from bytes at compile time, which is
// the only way to see such members. It does not say which of them it met.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace commgauge::detail {

template <std::size_t count>
struct RawBytes {
  unsigned char values[count];
};

// std::bit_cast is a function, and so would refuse every class that has no constexpr constructor.
// Each compiler has its own way to take those.
#ifdef __clang__

// Clang checks the type of this array, and has no bytes to convert however large a T is.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wzero-length-array"
template <class T>
struct NoneOf {
  T none[0];
  char one;
};
#pragma clang diagnostic pop

template <class T>
concept ProvenFreeOfAddresses = std::is_trivially_copyable_v<T> && requires {
  typename std::bool_constant<(
      static_cast<void>(__builtin_bit_cast(NoneOf<T>, RawBytes<sizeof(NoneOf<T>)>{})), true)>;
};

inline constexpr std::size_t quickly_proven_bytes = SIZE_MAX;

#else

// GCC makes every byte, so a larger aggregate is quicker to take member by member.
inline constexpr std::size_t quickly_proven_bytes = 1024;

template <class T, class Check>
constexpr bool check_zeroed(Check check) {
  T* const object = ::new T(__builtin_bit_cast(T, RawBytes<sizeof(T)>{}));
  const bool passes = check(*object);
  ::delete object;
  return passes;
}

struct Passes {
  constexpr bool operator()(const auto& /*object*/) const { return true; }
};

template <class T, class Check = Passes>
concept MadeFromBytes = std::is_trivially_copyable_v<T> && requires {
  typename std::enable_if_t<detail::check_zeroed<T>(Check())>;
};

// GCC 12 forgets to look at the elements of arrays. All that follows makes up for that.
struct PointerArray {
  void* values[1];
};
inline constexpr bool overlooks_arrays = MadeFromBytes<PointerArray>;

// Searches an object for a word with no number and no padding in it. GCC 12 reads through a cast
// pointer only where the object has a member of that very type.
struct HasNoRoomForPointers {
  static constexpr std::size_t word_bytes = sizeof(void*);

  template <class Number>
  static constexpr bool clear(Number& number) {
    number = {};
    return true;
  }

  // A mutable member cannot be read here, and a const one cannot be written.
  template <class Number, class T>
  static constexpr bool overlaps(T& object, std::size_t word) {
    auto* const numbers = static_cast<Number*>(static_cast<void*>(__builtin_addressof(object)));
    for (std::size_t i = word / sizeof(Number); i * sizeof(Number) < word + word_bytes; ++i) {
      if (__builtin_constant_p(numbers[i]) || __builtin_constant_p(clear(numbers[i]))) return true;
    }
    return false;
  }

  template <class... Numbers, class T>
  static constexpr bool overlaps_any(T& object, std::size_t word) {
    return (overlaps<Numbers>(object, word) || ...);
  }

  template <class T>
  static constexpr bool has_number(T& object, std::size_t word) {
    __extension__ using Wide = __int128;
    __extension__ using UnsignedWide = unsigned __int128;
    return overlaps_any<unsigned long, double, long, unsigned, int, float, char, unsigned char,
                        std::byte, bool, unsigned long long, long long, unsigned short, short,
                        signed char, long double, char8_t, char16_t, char32_t, wchar_t, Wide,
                        UnsignedWide>(object, word);
  }

  // Padding has no value.
  template <std::size_t count>
  static constexpr bool has_padding(const RawBytes<count>& bytes, std::size_t word) {
    for (std::size_t i = word; i < word + word_bytes; ++i) {
      if (!__builtin_constant_p(bytes.values[i])) return true;
    }
    return false;
  }

  template <class T>
  constexpr bool operator()(T& object) const {
    std::size_t word = 0;
    while (word < sizeof(T) && has_number(object, word)) word += word_bytes;
    if (word == sizeof(T)) return true;
    const auto bytes = __builtin_bit_cast(RawBytes<sizeof(T)>, object);
    while (word < sizeof(T) && (has_number(object, word) || has_padding(bytes, word))) {
      word += word_bytes;
    }
    return word == sizeof(T);
  }
};

// No eight of these in a row are zero, and each sixteen are a valid long double.
template <std::size_t count>
constexpr RawBytes<count> never_null() {
  RawBytes<count> bytes{};
  for (std::size_t i = 0; i < count; i += 8) bytes.values[i] = 1;
  for (std::size_t i = 7; i < count; i += 16) bytes.values[i] = 0x80;
  return bytes;
}

template <auto value>
struct Constant;

// A template's argument must have only public members, as a lambda has.
template <class T>
concept SmallAndPublic = (sizeof(T) <= quickly_proven_bytes) && requires {
  typename Constant<std::bit_cast<T>(RawBytes<sizeof(T)>{})>;
};

// It also cannot hold a pointer that was made from a number.
template <class T>
concept PublicAndFreeOfPointers = requires {
  typename Constant<std::bit_cast<T>(never_null<sizeof(T)>())>;
};

// The search is the second choice: to it, a word full of enums or bit-fields looks like a pointer.
template <class T>
concept FreeOfPointersInArrays = (!SmallAndPublic<T> && (alignof(T) < alignof(void*) ||
                                                         MadeFromBytes<T, HasNoRoomForPointers>)) ||
                                 PublicAndFreeOfPointers<T>;

template <class T>
concept ProvenFreeOfAddresses = MadeFromBytes<T> &&(!overlooks_arrays || FreeOfPointersInArrays<T>);

#endif

}  // namespace commgauge::detail
