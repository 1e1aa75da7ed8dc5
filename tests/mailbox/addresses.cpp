// Which types are refused for holding an address. Compiling this file is the test.
#include "commgauge/mailbox/addresses.hpp"

#include <bitset>
#include <chrono>
#include <complex>
#include <map>

namespace {

union Promised {
  std::uint64_t bits;
  double number;
};

// Its Codec packs a `Part`, whatever it holds.
template <class Part>
struct Packs {
  const char* text;
};

}  // namespace

template <>
struct commgauge::Codec<Promised> : commgauge::AsBytes {};

template <class Part>
struct commgauge::Codec<Packs<Part>> {
  static std::tuple<int, Part> pack(const Packs<Part>&) { throw 0; }
};

namespace commgauge::testing {
namespace {

using detail::Fault;
using std::array, std::optional, std::string_view, std::variant, std::vector;

template <Fault fault, class... T>
constexpr bool each_has() {
  return ((detail::fault_of<detail::Argument<T>>() == fault) && ...);
}
template <class... T>
constexpr bool are_sent = each_has<Fault::none, T...>();
template <class... T>
constexpr bool hold_addresses = each_has<Fault::address, T...>();
template <class... T>
constexpr bool may_hide_addresses = each_has<Fault::may_hide_address, T...>();

template <class T>
struct Public {
  char before;
  T member;
  int after;
};

// The optional defeats the proof for the whole, so each member is looked at.
template <class T>
struct BesideOptional {
  optional<int> before;
  T member;
  optional<double> after;
};

template <class T>
struct Derived : T {
  optional<int> own;
};

// It has no default constructor, and none that is constexpr.
template <class T>
class Private {
 public:
  explicit Private(int number) : before_(number) {}

 private:
  [[maybe_unused]] int before_;
  [[maybe_unused]] T member_;
};

template <class T>
auto capture(const T& value) {
  return [value] { static_cast<void>(value); };
}
template <class T>
using Captured = decltype(capture(std::declval<T>()));

struct Empty {};
enum Plain { first };
enum class Key : std::uint64_t {};
struct Fields {
  std::uint64_t low : 40, high : 24;
  unsigned flag : 1, : 0, rest : 3;
};
union Raw {
  int whole;
  float real;
};
struct Greedy {
  template <class T>
  explicit(false) Greedy(T&& /*anything*/) {}  // NOLINT(bugprone-forwarding-reference-overload)
  void* pointer = nullptr;
};

// Values, wherever they are.
template <class... T>
constexpr bool are_sent_when_public = are_sent<Public<T>..., BesideOptional<T>...>;
template <class... T>
constexpr bool are_sent_anywhere =
    are_sent_when_public<T...>&& are_sent<Private<T>..., Captured<T>...>;

static_assert(are_sent_anywhere<bool, const int, long double, Plain, Empty, std::byte[16]>);
static_assert(are_sent_anywhere<std::complex<double>, std::bitset<200>, double[3][2],
                                std::chrono::system_clock::time_point, Private<long>>);
static_assert(are_sent_when_public<Key, Fields, Promised, optional<Promised>, variant<int, double>,
                                   optional<Public<int>>[2], array<optional<Key>, 3>>);
static_assert(are_sent<Captured<Key>, Captured<Fields>, Captured<array<Key, 2>>>);
static_assert(are_sent<optional<int>, variant<std::monostate, int, double>, Derived<Public<int>>,
                       Derived<Empty>, vector<optional<int>>, vector<Promised>, int Fields::*>);
static_assert(detail::Block<vector<optional<int>>> && detail::Block<vector<Promised>>);
static_assert(are_sent<const char*, char[4], int[4], string_view, std::span<const Public<int>>,
                       Packs<string_view>, Packs<std::span<const int>>>);

// Addresses, wherever they are.
template <class... T>
constexpr bool are_found_anywhere =
    hold_addresses<Public<T>..., BesideOptional<T>..., Derived<Public<T>>...>&&
        may_hide_addresses<Private<T>..., Captured<T>...>;

static_assert(are_found_anywhere<int*, void (*)(), void (Empty::*)(), int Empty::*>);
static_assert(are_found_anywhere<string_view, std::span<int>, std::reference_wrapper<int>>);
static_assert(are_found_anywhere<int* [1], const char* [9][2], string_view[2], array<int*, 2>,
                                 array<string_view, 2>, Public<int*>[2]>);
static_assert(are_found_anywhere<optional<string_view>, optional<int*>, variant<int, const char*>,
                                 array<optional<int*>, 2>>);
static_assert(hold_addresses<Public<int&>, BesideOptional<const int&>, Public<const Empty&>>);
static_assert(may_hide_addresses<Public<int&&>, Private<int&>, Captured<array<Public<int&>, 2>>>);

template <class... T>
constexpr bool are_found_as_parts =
    hold_addresses<T..., T[2]..., vector<T>..., std::span<const T>..., vector<vector<T>>...,
                   std::map<int, T>..., std::pair<T, int>..., std::tuple<int, T>...,
                   InPlace<T, Empty>..., Packs<T>..., Packs<vector<T>>...>;

static_assert(are_found_as_parts<int*, Public<string_view>, optional<string_view>>);
static_assert(hold_addresses<vector<string_view>, std::pair<int, string_view>, std::tuple<int&>,
                             InPlace<string_view, Empty>>);

// What cannot be looked into.
struct Tagged {
  int tag;
  union {
    int number;
    int* pointer;
  };
};
struct Defaulted {
  static inline int shared = 0;
  optional<int> first;
  int& reference = shared;
};

static_assert(may_hide_addresses<Raw, Tagged, Public<Raw>, optional<Raw>, vector<Raw>,
                                 Private<optional<int>>, Private<Raw[2]>, BesideOptional<Greedy>,
                                 BesideOptional<variant<int, Raw>>, Public<vector<int>::iterator>>);
static_assert(hold_addresses<Defaulted>);
static_assert(each_has<Fault::no_codec, Public<std::string>>());
static_assert(each_has<Fault::part_has_no_codec, vector<Public<std::string>>>());

#pragma pack(push, 1)
struct Unaligned {
  char before;
  int* pointers[1];
};
#pragma pack(pop)

static_assert(hold_addresses<Unaligned> && may_hide_addresses<Captured<Unaligned>>);

// Long arrays are stepped over, and what follows them is still seen.
template <class Last>
struct Large {
  char text[1 << 20];
  optional<int> length;
  Empty empty;
  double grid[512][256];
  std::complex<double> factor;
  array<int, 1 << 18> numbers;
  Last last;
};

static_assert(are_sent<Large<int>, Private<char[1 << 14]>>);
static_assert(hold_addresses<Large<int*>, Large<string_view[1 << 16]>>);

}  // namespace
}  // namespace commgauge::testing
