// A handler with the types of its arguments: how such a message is written, checked and run.
#pragma once

#include <typeinfo>

#include "commgauge/mailbox/addresses.hpp"

namespace commgauge {
class Mailbox;
}

namespace commgauge::detail {

// Names a kind of message alike on all ranks, wherever their code was loaded. Zero is none.
using KindId = std::uint32_t;

// Of a run whose messages are of any kinds, each after its id. No registered kind has this one.
inline constexpr KindId mixed_kind = UINT32_MAX - 1;

struct Ran {
  std::size_t bytes;
  std::size_t messages;
};

// Runs the messages of its kind at the start of so many bytes.
using Runner = Ran (*)(Mailbox&, const std::byte*, std::size_t);

struct Kind {
  Runner run;
  Runner run_mixed;  // from an id on, until another kind's
  std::size_t fixed_bytes;
  std::uint32_t alignment;
  KindId id = 0;
};

inline constexpr std::size_t largest_alignment = 64;

KindId register_kind(const char* name, Kind kind);

// From a header of that size at `start` to its message. Buffers start at the largest alignment, so
// the receiver finds the same padding as the sender.
inline std::size_t lead_at(const std::byte* start, std::size_t header_bytes,
                           std::size_t alignment) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  return round_up(address + header_bytes, alignment) - address;
}

template <class... T>
struct Types {
  static constexpr std::size_t count = sizeof...(T);
  template <std::size_t index>
  using At = std::tuple_element_t<index, std::tuple<T...>>;
};

template <class Result, class Class, class... Parameters>
Types<Parameters...> parameters_of(Result (Class::*)(Parameters...) const);
template <class Result, class Class, class... Parameters>
Types<Parameters...> parameters_of(Result (Class::*)(Parameters...));

template <class T>
struct Viewer {
  using Type = T;
};
template <Block T>
struct Viewer<T> {
  using Type = View<T>;
};
template <class T>
using Viewed = typename Viewer<T>::Type;

// A generic lambda has no signature, so it is offered views and then copies.
template <class Handler, class... Args>
auto find_parameters() {
  if constexpr (requires { parameters_of(&Handler::operator()); }) {
    return decltype(parameters_of(&Handler::operator()))();
  } else if constexpr (std::is_invocable_v<Handler&, Viewed<Args>...>) {
    return Types<Viewed<Args>...>();
  } else if constexpr (std::is_invocable_v<Handler&, Mailbox&, Viewed<Args>...>) {
    return Types<Mailbox&, Viewed<Args>...>();
  } else if constexpr (std::is_invocable_v<Handler&, Owned<Args>...>) {
    return Types<Owned<Args>...>();
  } else if constexpr (std::is_invocable_v<Handler&, Mailbox&, Owned<Args>...>) {
    return Types<Mailbox&, Owned<Args>...>();
  } else {
    return Types<>();
  }
}

// What a parameter is given for an argument: a view if it takes one, else a copy.
template <class Arg, class Parameter>
auto get_for(Reader& reader) {
  using Wanted = std::remove_cvref_t<Parameter>;
  if constexpr (!Block<Arg>) {
    return detail::get<Arg>(reader);
  } else if constexpr (Block<Wanted> && !refers_elsewhere<Wanted>) {
    const View<Arg> view = get_view<Arg>(reader);
    if constexpr (std::is_same_v<Element<Wanted>, Element<Arg>>) {
      return Wanted(view.begin(), view.end());
    } else {
      return view;  // which is then found not to fit
    }
  } else {
    return get_view<Arg>(reader);
  }
}

template <class Arg, class Parameter>
using Given = decltype(get_for<Arg, Parameter>(std::declval<Reader&>()));

template <class T>
T& find_local(Mailbox& box);

template <class Handler, class... Args>
class Message {
  using Parameters = decltype(find_parameters<Handler, Args...>());
  // Parameters before the arguments refer to things on the receiving rank.
  static constexpr std::size_t local_count =
      Parameters::count - std::min(Parameters::count, sizeof...(Args));
  using LocalIndices = std::make_index_sequence<local_count>;
  using ArgIndices = std::index_sequence_for<Args...>;
  template <std::size_t index>
  using Local = typename Parameters::template At<index>;
  template <std::size_t index>
  using Parameter = typename Parameters::template At<local_count + index>;

 public:
  static constexpr std::size_t alignment = std::max({std::size_t{1}, []<class Arg>(Types<Arg>) {
                                                       if constexpr (Block<Arg>)
                                                         return alignof(Element<Arg>);
                                                       return std::size_t{1};
                                                     }(Types<Args>())...});

  // Zero if the size depends on the arguments.
  static constexpr std::size_t fixed_bytes =
      (Flat<Args> && ...) ? std::max<std::size_t>((flat_bytes<Handler> + ... + flat_bytes<Args>), 1)
                          : 0;

  static constexpr bool fits() {
    if constexpr (Parameters::count < sizeof...(Args)) {
      return false;
    } else {
      return fits(LocalIndices(), ArgIndices());
    }
  }

  static std::size_t size(const Handler& handler, const Args&... args) {
    Sizer sizer;
    put_all(sizer, handler, args...);
    return padded(sizer.offset);
  }

  static void write(std::byte* start, const Handler& handler, const Args&... args) noexcept {
    Writer writer{start};
    put_all(writer, handler, args...);
  }

  static constexpr Kind kind() {
    return {&Loop<false>::run, &Loop<true>::run, fixed_bytes, alignment};
  }

 private:
  // A message with nothing in it still has to be counted.
  static constexpr std::size_t padded(std::size_t bytes) {
    return round_up(std::max<std::size_t>(bytes, 1), alignment);
  }

  template <std::size_t... local, std::size_t... index>
  static constexpr bool fits(std::index_sequence<local...> /*locals*/,
                             std::index_sequence<index...> /*arguments*/) {
    if constexpr ((std::is_lvalue_reference_v<Local<local>> && ...)) {
      return std::is_invocable_v<Handler&, Local<local>..., Given<Args, Parameter<index>>...>;
    }
    return false;
  }

  template <class Sink>
  static void put_all(Sink& sink, const Handler& handler, const Args&... args) {
    if constexpr (!std::is_empty_v<Handler>) sink.copy(&handler, sizeof handler);
    [[maybe_unused]] const auto put_one = [&]<class Arg>(const Arg& arg) {
      if constexpr (Block<Arg>) {
        put_block(sink, arg, alignof(Element<Arg>));
      } else {
        put(sink, arg);
      }
    };
    (put_one(args), ...);
  }

  template <bool is_mixed, class Locals = LocalIndices, class Arguments = ArgIndices>
  struct Loop;

  template <bool is_mixed, std::size_t... local, std::size_t... index>
  struct Loop<is_mixed, std::index_sequence<local...>, std::index_sequence<index...>> {
    // `__restrict` lets the compiler keep what the handler updates in registers.
    static Ran run(Mailbox& box, const std::byte* __restrict start, std::size_t bytes) {
      [[maybe_unused]] const std::tuple<Local<local>...> locals{
          find_local<std::remove_cvref_t<Local<local>>>(box)...};
      const auto run_one = [&](const std::byte* message) {
        Reader reader{message};
        auto handler = get_flat<Handler>(reader);
        [[maybe_unused]] std::tuple<Given<Args, Parameter<index>>...> args{
            get_for<Args, Parameter<index>>(reader)...};
        handler(std::get<local>(locals)..., std::move(std::get<index>(args))...);
        return padded(reader.offset);
      };
      Ran ran{};
      if constexpr (!is_mixed && fixed_bytes > 0) {
        ran = {bytes, bytes / fixed_bytes};
#pragma GCC unroll 4
        for (std::size_t i = 0; i < ran.messages; ++i) run_one(start + i * fixed_bytes);
      } else {
        for (; ran.bytes < bytes; ++ran.messages) {
          if constexpr (is_mixed) {
            if (std::memcmp(start + ran.bytes, start, sizeof(KindId)) != 0) break;
            ran.bytes += lead_at(start + ran.bytes, sizeof(KindId), alignment);
          }
          ran.bytes += run_one(start + ran.bytes);
        }
      }
      return ran;
    }
  };
};

// Ids are given out before main() starts, in an order that the link fixes.
template <class Message>
inline const KindId id_of = register_kind(typeid(Message).name(), Message::kind());

// One mistake gives one error.
template <class Handler, class... Args>
constexpr bool is_valid_message() {
  if constexpr (!std::is_class_v<Handler>) {
    static_assert(std::is_class_v<Handler>,
                  "commgauge::Mailbox: the handler must be a lambda or a function object, since a "
                  "function's address differs between ranks; wrap it in a lambda");
  } else if constexpr (!std::is_trivially_copyable_v<Handler>) {
    static_assert(std::is_trivially_copyable_v<Handler>,
                  "commgauge::Mailbox: the handler captures something that is not trivially "
                  "copyable; pass strings and vectors as arguments");
  } else if constexpr (holds<Handler>() != Holds::values) {
    static_assert(
        holds<Handler>() == Holds::values,
        "commgauge::Mailbox: the handler captures a reference, a pointer, a view or `this`, which "
        "means nothing on another rank; capture by value, and reach local state through attach() "
        "or make_handle(). (If it captures only values, pass them as arguments: a captured union, "
        "optional or variant cannot be checked.)");
  } else if constexpr (!(is_valid_argument<Args>() && ...)) {
    return false;
  } else if constexpr (Message<Handler, Args...>::alignment > largest_alignment) {
    static_assert(
        Message<Handler, Args...>::alignment <= largest_alignment,
        "commgauge::Mailbox: the elements of a vector may be aligned to 64 bytes at most");
  } else if constexpr (!Message<Handler, Args...>::fits()) {
    static_assert(Message<Handler, Args...>::fits(),
                  "commgauge::Mailbox: the handler cannot take these arguments; its parameters are "
                  "first any references to the mailbox or attached state, then one for each "
                  "argument, by value, const reference, std::span<const T> or std::string_view");
  } else {
    return true;
  }
  return false;
}

}  // namespace commgauge::detail
