// Finds what the members of an aggregate hold.
//
// C++20 cannot list members, but it can ask whether `T{a, b, c}` compiles. Each member in turn is
// offered objects that convert only to some types, while the others get one that converts to all.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <type_traits>
#include <utility>

namespace commgauge::detail {

// A whole holds the greatest of what its parts hold.
enum class Holds { values, unknown, address };

template <class T>
constexpr Holds holds();

// These conversions never run, but Clang wants a body for a type with no linkage. They are `const`,
// so that a member's own converting constructor, such as std::optional's, wins a tie.
struct ToAny {
  template <class T>
  operator T&() const {
    std::abort();
  }
};

template <std::size_t>
using AnyAt = ToAny;

template <class T, Holds wanted>
concept Holding = requires {
  sizeof(T);
}
&&(detail::holds<T>() == wanted);

// Without a deleted conversion, a member that is an aggregate would pass this to its first member.
template <Holds wanted>
struct ToHolding {
  template <Holding<wanted> T>
  operator T&() const {
    std::abort();
  }
  template <class T>
  operator T&() const = delete;
};

// Only a constructor that takes everything takes this, and so hides the type of its class.
struct ToNothing {
  template <class T>
  operator T&() const = delete;
};

// Anything but a reference prefers the second.
struct ToReference {
  template <class T>
  operator T&() const& {
    std::abort();
  }
  template <class T>
  operator T() const&& = delete;
};

// The initialisers before a member, as lengths of runs that are bare and in braces by turns. A bare
// one stands for one element of a C array, and one in braces for the whole array.
struct Runs {
  static constexpr std::size_t count = 7;
  std::array<std::size_t, count> lengths{};
  std::size_t last = 0;

  [[nodiscard]] constexpr bool is_in_braces() const { return last % 2 == 1; }
  [[nodiscard]] constexpr bool has_room_for_braces() const { return last + 1 < count; }
  [[nodiscard]] constexpr Runs add(bool in_braces) const {
    Runs longer = *this;
    if (in_braces != is_in_braces()) ++longer.last;
    ++longer.lengths[longer.last];
    return longer;
  }
};

template <class T, class... Indices>
struct Initialisers;

template <class T, std::size_t... a, std::size_t... b, std::size_t... c, std::size_t... d,
          std::size_t... e, std::size_t... f, std::size_t... g, std::size_t... after>
struct Initialisers<T, std::index_sequence<a...>, std::index_sequence<b...>,
                    std::index_sequence<c...>, std::index_sequence<d...>, std::index_sequence<e...>,
                    std::index_sequence<f...>, std::index_sequence<g...>,
                    std::index_sequence<after...>> {
  template <class... Next>
  static constexpr bool take = requires {
    T{AnyAt<a>()...,   {AnyAt<b>()}..., AnyAt<c>()..., {AnyAt<d>()}...,  AnyAt<e>()...,
      {AnyAt<f>()}..., AnyAt<g>()...,   Next()...,     AnyAt<after>()...};
  };
  template <class... Next>
  static constexpr bool take_in_braces = requires {
    T{AnyAt<a>()...,   {AnyAt<b>()}..., AnyAt<c>()..., {AnyAt<d>()}...,  AnyAt<e>()...,
      {AnyAt<f>()}..., AnyAt<g>()...,   {Next()...},   AnyAt<after>()...};
  };
};

template <class T, Runs runs, std::size_t after, std::size_t... run>
Initialisers<T, std::make_index_sequence<runs.lengths[run]>..., std::make_index_sequence<after>>
    initialisers_of(std::index_sequence<run...>);

// The place in a T that follows `runs`, with so many initialisers after it.
template <class T, Runs runs, std::size_t after>
using Place = decltype(initialisers_of<T, runs, after>(std::make_index_sequence<Runs::count>()));

// Each takes one level of the compiler's template depth, which nested aggregates share.
inline constexpr std::size_t most_initialisers = 200;

// Members that have no default must be given an initialiser, and so must all before them.
template <class T, std::size_t count = 0>
constexpr std::size_t fewest_initialisers() {
  if constexpr (count > most_initialisers || Place<T, Runs{}, count>::template take<>) {
    return count;
  } else {
    return fewest_initialisers<T, count + 1>();
  }
}

template <class Here>
constexpr Holds member_holds() {
  constexpr bool is_reference = Here::template take<ToReference>;
  if constexpr (Here::template take<ToNothing>) {
    return Holds::unknown;
  } else if constexpr (is_reference || Here::template take<ToHolding<Holds::address>>) {
    return Holds::address;
  } else {
    // A variant takes whatever one of its alternatives does, so one answer is not enough.
    if (Here::template take<ToHolding<Holds::unknown>>) return Holds::unknown;
    return Here::template take<ToHolding<Holds::values>> ? Holds::values : Holds::unknown;
  }
}

// There are few runs in braces, so each lasts as long as it can, and all but the first are kept for
// longer arrays.
template <class Here, Runs runs>
concept SkippedInBraces = (runs.has_room_for_braces()) && Here::template take_in_braces<ToAny> &&
                          (runs.is_in_braces() ||
                           (runs.last == 0 && Here::template take_in_braces<ToAny, ToAny>) ||
                           Here::template take_in_braces<ToAny, ToAny, ToAny, ToAny, ToAny>);

template <class T, std::size_t fewest = fewest_initialisers<T>(), std::size_t done = 0,
          Runs runs = Runs{}>
constexpr Holds members_hold() {
  constexpr std::size_t after = fewest - std::min(fewest, done + 1);
  using Here = Place<T, runs, after>;
  if constexpr (std::max(fewest, done) > most_initialisers) {
    return Holds::unknown;
  } else if constexpr (!Here::template take<ToAny>) {
    constexpr bool has_more =
        done < fewest || Here::template take_in_braces<> || Here::template take<ToNothing>;
    return has_more ? Holds::unknown : Holds::values;
  } else {
    constexpr Runs next = runs.add(done >= fewest && SkippedInBraces<Here, runs>);
    return std::max(member_holds<Here>(), members_hold<T, fewest, done + 1, next>());
  }
}

}  // namespace commgauge::detail
