// Keeps addresses out of messages, since they mean nothing on another rank.
#pragma once

#include <optional>
#include <variant>

#include "commgauge/mailbox/codec.hpp"
#include "commgauge/mailbox/private_members.hpp"
#include "commgauge/mailbox/public_members.hpp"

namespace commgauge::detail {

template <class... Parts>
struct MadeOf {
  static constexpr Holds parts_hold() { return std::max({Holds::values, holds<Parts>()...}); }
};

// Standard types whose template arguments say all that they hold.
template <class T>
struct Wrapper {};
template <class T>
struct Wrapper<std::optional<T>> : MadeOf<T> {};
template <class... T>
struct Wrapper<std::variant<T...>> : MadeOf<T...> {};
template <class T, std::size_t count>
struct Wrapper<std::array<T, count>> : MadeOf<T> {};

template <class T>
concept WorthTakingApart = std::is_aggregate_v<T> && std::is_copy_constructible_v<T> &&
    (sizeof(T) > quickly_proven_bytes || !ProvenFreeOfAddresses<T>);

// Only taking a class apart can see into its optionals. The proof may still clear an aggregate
// that has too many members for that.
template <class T>
constexpr Holds class_holds() {
  if constexpr (WorthTakingApart<T>) {
    if constexpr (members_hold<T>() == Holds::unknown) {
      return ProvenFreeOfAddresses<T> ? Holds::values : Holds::unknown;
    }
    return members_hold<T>();
  } else {
    return ProvenFreeOfAddresses<T> ? Holds::values : Holds::unknown;
  }
}

// What travels if a T is copied byte for byte.
template <class T>
constexpr Holds holds() {
  using Bare = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if constexpr (!std::is_same_v<T, Bare>) {
    return holds<Bare>();
  } else if constexpr (std::is_base_of_v<AsBytes, Codec<T>> || std::is_empty_v<T>) {
    return Holds::values;
  } else if constexpr (requires { Wrapper<T>::parts_hold(); }) {
    return Wrapper<T>::parts_hold();
  } else if constexpr (refers_elsewhere<T> || std::is_member_pointer_v<T>) {
    return Holds::address;
  } else if constexpr (!std::is_class_v<T>) {
    return std::is_union_v<T> ? Holds::unknown : Holds::values;
  } else {
    return class_holds<T>();
  }
}

// Why an argument cannot be sent. Of several reasons, the greatest is reported.
enum class Fault { none, no_codec, part_has_no_codec, may_hide_address, address };

template <class T>
constexpr Fault fault_of_bytes() {
  // It is an offset, which is the same on every rank.
  if (std::is_member_object_pointer_v<T> || holds<T>() == Holds::values) return Fault::none;
  return holds<T>() == Holds::address ? Fault::address : Fault::may_hide_address;
}

// `Outer` are the types that T is a part of. A tree is a part of itself.
template <class T, class... Outer>
constexpr Fault fault_of();

template <class T, class... Outer, std::size_t... index>
constexpr Fault fault_of_parts(std::index_sequence<index...> /*parts*/) {
  // A Codec may pack views, since `unpack` gets copies. A tuple would keep views of those copies.
  if constexpr (std::is_base_of_v<TupleCodec<T>, Codec<T>>) {
    if (((std::is_reference_v<std::tuple_element_t<index, T>> ||
          refers_elsewhere<std::remove_cv_t<std::tuple_element_t<index, T>>>) ||
         ...)) {
      return Fault::address;
    }
  }
  return std::max(
      {Fault::none,
       fault_of<std::remove_cvref_t<std::tuple_element_t<index, Packed<T>>>, T, Outer...>()...});
}

template <class T, class... Outer>
constexpr Fault fault_of() {
  if constexpr ((std::is_same_v<T, Outer> || ...)) {
    return Fault::none;
  } else if constexpr (Flat<T>) {
    return fault_of_bytes<T>();
  } else if constexpr (Custom<T>) {
    return fault_of_parts<T, Outer...>(std::make_index_sequence<std::tuple_size_v<Packed<T>>>());
  } else if constexpr (Block<T>) {
    return fault_of_bytes<Element<T>>();
  } else if constexpr (List<T>) {
    return refers_elsewhere<Element<T>> ? Fault::address : fault_of<Element<T>, T, Outer...>();
  } else if constexpr (refers_elsewhere<T>) {
    return Fault::address;
  } else {
    return sizeof...(Outer) == 0 ? Fault::no_codec : Fault::part_has_no_codec;
  }
}

// A template of its own, so that the compiler's message names the argument's type.
template <class Arg>
constexpr bool is_valid_argument() {
  constexpr Fault fault = fault_of<Arg>();
  static_assert(fault != Fault::address,
                "commgauge::Mailbox: an argument cannot be sent, because it is or holds a pointer, "
                "a reference or a view, which means nothing on another rank; send the data itself "
                "(a string or span can be an argument of its own), or specialise commgauge::Codec "
                "to pack it");
  static_assert(fault != Fault::may_hide_address,
                "commgauge::Mailbox: an argument cannot be sent, because it may hold a pointer: it "
                "has a union, or private members that are pointers or cannot be checked; "
                "specialise commgauge::Codec to pack its values, or, if it holds no address, "
                "derive that Codec from commgauge::AsBytes");
  static_assert(fault != Fault::no_codec,
                "commgauge::Mailbox: an argument cannot be sent; it must be trivially copyable, or "
                "a string or container, or have a commgauge::Codec");
  static_assert(fault != Fault::part_has_no_codec,
                "commgauge::Mailbox: a part of an argument cannot be sent; specialise "
                "commgauge::Codec for it");
  return fault == Fault::none;
}

}  // namespace commgauge::detail
