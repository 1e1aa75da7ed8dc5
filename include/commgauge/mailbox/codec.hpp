// How the arguments of a message become bytes, and come back.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace commgauge {

// Specialise this to send another type. `pack` gives a tuple of parts that can be sent, and must
// give the same each time; `unpack` gets copies of them.
//
//   template <> struct commgauge::Codec<Person> {
//     static auto pack(const Person& person) { return std::tie(person.name, person.age); }
//     static Person unpack(std::string name, int age) { return {std::move(name), age}; }
//   };
template <class T>
struct Codec {};

// The Codec of a trivially copyable type that the mailbox cannot look into, such as a union. It is
// a promise that the type holds no address, so that its bytes can travel as they are.
//
//   template <> struct commgauge::Codec<Word> : commgauge::AsBytes {};
struct AsBytes {};

// An argument of `count` elements that `fill(std::span<T>)` writes straight into the buffer that
// travels. It arrives as a vector or a string would. `fill` runs once, during the send; it must
// write every element, and may neither throw nor use a mailbox.
template <class T, class Fill>
struct InPlace {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignof(std::max_align_t),
                "commgauge::Mailbox: what is built in place must be trivially copyable, and not "
                "over-aligned");
  std::size_t count;
  Fill fill;
};

template <class T, class Fill>
InPlace<T, Fill> in_place(std::size_t count, Fill fill) {
  return {count, std::move(fill)};
}

namespace detail {

template <class T>
inline constexpr bool is_built = false;
template <class T, class Fill>
inline constexpr bool is_built<InPlace<T, Fill>> = true;

template <class T>
inline constexpr bool refers_elsewhere =
    is_built<T> || std::is_pointer_v<T> || std::is_member_function_pointer_v<T> ||
    std::ranges::borrowed_range<T>;
template <class T>
inline constexpr bool refers_elsewhere<std::initializer_list<T>> = true;
template <class T>
inline constexpr bool refers_elsewhere<std::reference_wrapper<T>> = true;
template <class T, std::size_t count>
inline constexpr bool refers_elsewhere<std::array<T, count>> = refers_elsewhere<T>;

template <class T>
concept Custom = requires(const T& value) {
  Codec<T>::pack(value);
};

template <Custom T>
using Packed = std::remove_cvref_t<decltype(Codec<T>::pack(std::declval<const T&>()))>;

// Travels as its own bytes, if addresses.hpp finds no address in them.
template <class T>
concept Flat = std::is_trivially_copyable_v<T> && !refers_elsewhere<T> && !Custom<T>;

template <class T>
inline constexpr std::size_t flat_bytes = std::is_empty_v<T> ? 0 : sizeof(T);

template <std::ranges::range T>
std::type_identity<std::ranges::range_value_t<T>> element_of(const T*);
template <class T, class Fill>
std::type_identity<T> element_of(const InPlace<T, Fill>*);
template <class T>
using Element = typename decltype(detail::element_of(static_cast<const T*>(nullptr)))::type;

// Travels as a length and one copy.
template <class T>
concept Block = is_built<T> ||(!Flat<T> && !Custom<T> && std::ranges::contiguous_range<const T> &&
                               std::ranges::sized_range<const T> && Flat<Element<T>>);

// Travels as a length and then element by element.
template <class T>
concept List = !Flat<T> && !Custom<T> && !Block<T> && requires(T list, Element<T> element) {
  list.size();
  list.insert(list.end(), std::move(element));
};

template <class T>
using View = std::conditional_t<std::is_same_v<Element<T>, char>, std::string_view,
                                std::span<const Element<T>>>;

// The type that holds a copy of a T.
template <class T>
struct Owner {
  using Type = T;
};
template <Block T>
requires refers_elsewhere<T>
struct Owner<T> {
  using Type =
      std::conditional_t<std::is_same_v<Element<T>, char>, std::string, std::vector<Element<T>>>;
};
template <class T>
using Owned = typename Owner<std::remove_cvref_t<T>>::Type;

// C strings and arrays are sent as views of them.
template <class T>
decltype(auto) as_argument(const T& value) {
  if constexpr (std::is_same_v<T, char*> || std::is_same_v<T, const char*>) {
    return std::string_view(value);
  } else if constexpr (std::is_array_v<T> && std::is_same_v<std::remove_extent_t<T>, char>) {
    return std::string_view(value, std::ranges::find(value, '\0'));
  } else if constexpr (std::is_array_v<T>) {
    return std::span<const std::remove_extent_t<T>>(value);
  } else {
    return value;
  }
}

template <class T>
using Argument = std::remove_cvref_t<decltype(as_argument(std::declval<const T&>()))>;

constexpr std::size_t round_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) & ~(alignment - 1);
}

inline constexpr std::size_t cache_line_bytes = 64;
inline constexpr std::size_t most_claimed_bytes = std::size_t{16} << 10U;  // half of a first cache

// A buffer that comes back from a neighbour lies in that core's cache, and a store would wait for
// each line. Compilers give x86's instruction for this only under a flag. It never faults.
template <std::size_t ahead = 0>
inline void claim_line(const std::byte* place) {
#ifdef __x86_64__
  asm volatile("prefetchw %c1(%0)" : : "r"(place), "i"(ahead));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + ahead),
                     1);
#endif
}

// Inside main(), GCC would inline a copy that is slower than the C library's.
[[gnu::noinline]] inline void copy_long(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

// A message is written twice by the same code: to a Sizer, and then to a Writer. Offsets count
// from the start of the message, so that a relay can move it as it is.
struct Sizer {
  std::size_t offset = 0;
  void copy(const void* /*from*/, std::size_t bytes) { offset += bytes; }
  void copy_block(const void* /*from*/, std::size_t bytes) { offset += bytes; }
};

struct Writer {
  std::byte* start;
  std::size_t offset = 0;
  void copy(const void* from, std::size_t bytes) {
    std::memcpy(start + offset, from, bytes);
    offset += bytes;
  }
  // A call to memcpy takes as long as the rest of a short string's send.
  void copy_block(const void* from, std::size_t bytes) {
    std::byte* const to = start + std::exchange(offset, offset + bytes);
    const auto* const source = static_cast<const std::byte*>(from);
    const auto both_ends = [&](std::size_t each) {
      std::memcpy(to, source, each);
      std::memcpy(to + bytes - each, source + bytes - each, each);
    };
    if (bytes - 16 <= 16) {
      both_ends(16);
    } else if (bytes - 8 < 8) {
      both_ends(8);
    } else if (bytes > 0) {
      copy_long(to, source, bytes);
    }
  }
};

struct Reader {
  const std::byte* start;
  std::size_t offset = 0;
  const std::byte* skip(std::size_t bytes) { return start + std::exchange(offset, offset + bytes); }
};

// A length has four bytes, or this mark and eight more.
inline constexpr std::uint32_t long_length = UINT32_MAX;

template <class Sink>
inline void put_length(Sink& sink, std::uint64_t length) {
  const auto brief = static_cast<std::uint32_t>(std::min<std::uint64_t>(length, long_length));
  sink.copy(&brief, sizeof brief);
  if (brief == long_length) [[unlikely]] {
    sink.copy(&length, sizeof length);
  }
}

template <class Sink, class T>
inline void put_block(Sink& sink, const T& block, std::size_t alignment) {
  put_length(sink, std::ranges::size(block));
  sink.offset = round_up(sink.offset, alignment);
  sink.copy_block(std::ranges::data(block), std::ranges::size(block) * sizeof(Element<T>));
}

template <class Sink, class T, class Fill>
inline void put_block(Sink& sink, const InPlace<T, Fill>& block, std::size_t alignment) {
  put_length(sink, block.count);
  sink.offset = round_up(sink.offset, alignment);
  if constexpr (std::is_same_v<Sink, Writer>) {
    std::byte* const room = sink.start + sink.offset;
    const std::size_t claimed = std::min(block.count * sizeof(T), most_claimed_bytes);
    for (std::size_t i = 0; i < claimed; i += cache_line_bytes) claim_line(room + i);
    block.fill(std::span(reinterpret_cast<T*>(room), block.count));
  }
  sink.offset += block.count * sizeof(T);
}

template <class Sink, class T>
inline void put(Sink& sink, const T& value) {
  static_assert(
      !is_built<T>,
      "commgauge::Mailbox: in_place() must be an argument of its own, and no part of another");
  if constexpr (Flat<T>) {
    if constexpr (!std::is_empty_v<T>) sink.copy(std::addressof(value), sizeof value);
  } else if constexpr (Block<T>) {
    put_block(sink, value, 1);
  } else if constexpr (List<T>) {
    put_length(sink, value.size());
    for (const Element<T>& element : value) put(sink, element);
  } else if constexpr (Custom<T>) {
    std::apply([&](const auto&... parts) { (put(sink, parts), ...); }, Codec<T>::pack(value));
  }
}

template <class T>
T get_flat(Reader& reader) {
  std::array<std::byte, sizeof(T)> bytes{};
  if constexpr (!std::is_empty_v<T>) std::memcpy(bytes.data(), reader.skip(sizeof(T)), sizeof(T));
  return std::bit_cast<T>(bytes);
}

inline std::size_t get_length(Reader& reader) {
  const auto brief = get_flat<std::uint32_t>(reader);
  return brief == long_length ? get_flat<std::uint64_t>(reader) : brief;
}

template <Block T>
View<T> get_view(Reader& reader) {
  const std::size_t length = get_length(reader);
  reader.offset = round_up(reader.offset, alignof(Element<T>));
  return {reinterpret_cast<const Element<T>*>(reader.skip(length * sizeof(Element<T>))), length};
}

template <class T>
T get(Reader& reader);

template <class T, class Parts, std::size_t... index>
T get_custom(Reader& reader, std::index_sequence<index...> /*parts*/) {
  // Braces read the parts in order.
  std::tuple<Owned<std::tuple_element_t<index, Parts>>...> parts{
      detail::get<Owned<std::tuple_element_t<index, Parts>>>(reader)...};
  return Codec<T>::unpack(std::move(std::get<index>(parts))...);
}

template <class T>
T get(Reader& reader) {
  if constexpr (Flat<T>) {
    return get_flat<T>(reader);
  } else if constexpr (Custom<T>) {
    using Parts = Packed<T>;
    return get_custom<T, Parts>(reader, std::make_index_sequence<std::tuple_size_v<Parts>>());
  } else {
    T values;
    const std::size_t length = get_length(reader);
    if constexpr (Block<T>) {
      values.resize(length, std::bit_cast<Element<T>>(std::array<std::byte, sizeof(Element<T>)>{}));
      const std::size_t bytes = length * sizeof(Element<T>);
      if (bytes > 0) std::memcpy(static_cast<void*>(values.data()), reader.skip(bytes), bytes);
    } else {
      for (std::size_t i = 0; i < length; ++i) {
        values.insert(values.end(), detail::get<Element<T>>(reader));
      }
    }
    return values;
  }
}

template <class T>
struct TupleCodec {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is written before the send returns
  static const T& pack(const T& value) { return value; }
  template <class... Parts>
  static T unpack(Parts&&... parts) {
    return T(std::forward<Parts>(parts)...);
  }
};

}  // namespace detail

template <class First, class Second>
struct Codec<std::pair<First, Second>> : detail::TupleCodec<std::pair<First, Second>> {};

template <class... Parts>
struct Codec<std::tuple<Parts...>> : detail::TupleCodec<std::tuple<Parts...>> {};

}  // namespace commgauge
