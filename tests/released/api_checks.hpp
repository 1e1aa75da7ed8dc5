// Ways to hold a declaration as it was released, while leaving room for additions.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

// With a standard container as a member, a struct may lack standard layout, but offsetof works.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace commgauge::released {

// These enumerators have the values 0, 1, 2 and so on.
template <class E>
constexpr bool numbered(std::initializer_list<E> enumerators) {
  int value = 0;
  for (const E enumerator : enumerators) {
    if (static_cast<int>(enumerator) != value++) return false;
  }
  return true;
}

template <class Type, class Released>
struct Member {
  static_assert(std::is_same_v<Type, Released>, "a member has another type than was released");
  std::size_t offset;
};

// These are the first members of T, in order and with none between them, so that T{a, b} still
// means what it did.
template <class T, class... Types>
constexpr bool starts_with(Member<Types, Types>... members) {
  static_assert(std::is_aggregate_v<T> && requires { T{std::declval<Types>()...}; });
  std::size_t end = 0;
  const auto comes_next = [&](std::size_t offset, std::size_t size, std::size_t alignment) {
    return offset - std::exchange(end, offset + size) < alignment;
  };
  return (comes_next(members.offset, sizeof(Types), alignof(Types)) && ...);
}

// Picks the overload with this signature. The volatile store makes the linker look for it.
template <class Signature>
void keep(Signature* function) {
  [[maybe_unused]] Signature* const volatile kept = function;
}

template <class Class, class Signature>
void keep(Signature Class::*method) {
  [[maybe_unused]] Signature Class::*const volatile kept = method;
}

// An argument for a call that is never evaluated.
template <class T>
T& an();

}  // namespace commgauge::released

#define MEMBER(name, ...) \
  Member<decltype(T::name), __VA_ARGS__> { offsetof(T, name) }
#define AGGREGATE(type, ...) \
  static_assert(             \
      []<class T = type>() { return starts_with<T>(__VA_ARGS__); }(), #type " has changed")
