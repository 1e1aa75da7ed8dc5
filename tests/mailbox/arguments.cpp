// What can travel, and how handlers take it.
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <variant>

#include "ranks.hpp"

namespace {

struct Tree {
  std::string name;
  std::vector<Tree> children;
  bool operator==(const Tree&) const = default;
};

struct Id {
  explicit Id(int number) : value(number) {}
  bool operator==(const Id&) const = default;
  int value;
};

struct Reading {
  std::optional<int> sensor;
  double grid[2][3];
  std::variant<int, double> value;
  bool operator==(const Reading&) const = default;
};

union Word {
  std::uint64_t bits;
  double number;
};

}  // namespace

template <>
struct commgauge::Codec<Word> : commgauge::AsBytes {};

template <>
struct commgauge::Codec<Tree> {
  static auto pack(const Tree& tree) { return std::tie(tree.name, tree.children); }
  static Tree unpack(std::string name, std::vector<Tree> children) {
    return {std::move(name), std::move(children)};
  }
};

namespace commgauge::testing {
namespace {

template <class T>
void expect_round_trip(Mailbox& box, const T& value) {
  std::vector<T> received;
  box.attach(received);
  box.async(
      next_rank(box),
      [](std::vector<T>& all, char, T one, short) { all.push_back(std::move(one)); }, 'x', value,
      short{1});
  box.barrier();
  box.detach<std::vector<T>>();
  EXPECT_TRUE(received == std::vector<T>{value}) << typeid(T).name();
}

TEST(Arguments, CanBeBuiltWhereTheyTravel) {
  for (const MailboxOptions& options : each_path(1 << 16, 128)) {
    Mailbox box(MPI_COMM_WORLD, options);
    std::vector<std::vector<double>> received;
    std::string words;
    box.attach(received);
    box.attach(words);
    int fills = 0;
    std::vector<std::vector<double>> sent;
    for (const std::size_t count : {0U, 3U, 5000U}) {
      const auto halves = [&](std::span<double> room) {
        ++fills;
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(room.data()) % alignof(double), 0);
        std::iota(room.begin(), room.end(), 0.5);
      };
      halves(sent.emplace_back(count));
      box.async(
          next_rank(box),
          [](std::vector<std::vector<double>>& all, char, std::span<const double> values) {
            all.emplace_back(values.begin(), values.end());
          },
          'x', in_place<double>(count, halves));
    }
    box.async_broadcast(
        [](std::string& all, const std::string& text) { all += text; },
        in_place<char>(2, [](std::span<char> room) { std::ranges::fill(room, 'z'); }));
    box.barrier();
    EXPECT_EQ(received, sent);
    EXPECT_EQ(fills, 6);
    EXPECT_EQ(words, std::string(2 * static_cast<std::size_t>(box.size()), 'z'));
  }
}

TEST(Arguments, AreBuiltAlignedOnEveryRoute) {
  constexpr auto fill = [](std::span<long double> room) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(room.data()) % alignof(long double), 0);
    std::ranges::fill(room, 2);
  };
  constexpr auto add = [](Count& count, std::span<const long double> values) {
    count.value += static_cast<std::uint64_t>(values.back());
  };
  for (const MailboxOptions& options : each_path(1 << 16, 512)) {
    Mailbox box(MPI_COMM_WORLD, options);
    Count count;
    box.attach(count);
    for (std::size_t length = 0; length < 20; ++length) {
      for (int rank = 0; rank < box.size(); ++rank) {
        box.async(
            rank, [](std::string_view /*odd*/) {}, std::string(length, 'x'));
        box.async(rank, add, in_place<long double>(length + 1, fill));
      }
    }
    box.barrier();
    EXPECT_EQ(count.value, 40 * ranks_of(box));
  }
}

TEST(Arguments, ArriveAsTheyWereSent) {
  for (const MailboxOptions& options : each_path(1 << 16, 128)) {
    Mailbox box(MPI_COMM_WORLD, options);
    expect_round_trip(box, std::optional(2.5));
    expect_round_trip(box, std::variant<int, double>(2.5));
    expect_round_trip(box, Reading{7, {{1, 2, 3}, {4, 5, 6}}, 0.5});
    expect_round_trip(box, std::array{1, 2, 3});
    expect_round_trip(box, std::string("a\0b", 3));
    expect_round_trip(box, std::string());
    expect_round_trip(box, std::vector(1000, 0.25L));
    expect_round_trip(box, std::vector{true, false, true});
    expect_round_trip(box, std::vector<std::string>{"one", "", "three"});
    expect_round_trip(box, std::vector<std::vector<Id>>{{Id(1), Id(2)}, {}});
    expect_round_trip(box, std::map<std::string, std::set<int>>{{"a", {1, 2}}, {"b", {}}});
    expect_round_trip(box, std::tuple(1, std::string("two"), std::pair('3', 4.0)));
    expect_round_trip(box, Tree{"root", {{"leaf", {}}, {"branch", {{"twig", {}}}}}});
  }
}

TEST(Arguments, OptionalsAndPromisedUnionsArriveAsViews) {
  Mailbox box(MPI_COMM_WORLD);
  Count count;
  box.attach(count);
  box.async(
      next_rank(box),
      [](Count& sum, std::span<const std::optional<unsigned>> some, std::span<const Word> words) {
        sum.value = some[0].value_or(1) + some[1].value_or(0) + words[0].bits;
      },
      std::vector<std::optional<unsigned>>{std::nullopt, 10}, std::vector{Word{100}});
  box.barrier();
  EXPECT_EQ(count.value, 111U);
}

struct alignas(64) Line {
  int value;
};

TEST(Arguments, ViewsAreAlignedWhateverCameBefore) {
  for (const MailboxOptions& options : each_path(1 << 16, 512)) {
    Mailbox box(MPI_COMM_WORLD, options);
    Count count;
    box.attach(count);
    for (std::size_t i = 0; i < 200; ++i) {
      const int to = static_cast<int>(i % ranks_of(box));
      box.async(
          to, [](std::string_view) {}, std::string(i % 67, 'x'));
      box.async(
          to,
          [](Count& seen, std::string_view text, std::span<const Line> lines) {
            EXPECT_EQ(text, "literal");
            EXPECT_EQ(reinterpret_cast<std::uintptr_t>(lines.data()) % alignof(Line), 0U);
            for (const Line& line : lines) seen.value += static_cast<std::uint64_t>(line.value);
          },
          "literal", std::vector(i % 2 * 3, Line{7}));
    }
    box.barrier();
    EXPECT_EQ(sum_over_ranks(count.value), ranks_of(box) * 100 * 3 * 7);
  }
}

TEST(Arguments, CapturesAndGenericLambdasWork) {
  Mailbox box(MPI_COMM_WORLD);
  Count count;
  box.attach(count);
  const std::array<std::uint64_t, 2> captured{1, 10};
  const std::vector<std::uint64_t> values{100};
  box.async(0, [captured, flag = true](Count& sum) {
    sum.value += flag ? captured[0] + captured[1] : 0;
  });
  box.async(
      0, [](auto& here, auto view) { here.template local<Count>().value += view[0]; }, values);
  box.async(
      0,
      [](auto& here, const std::vector<std::uint64_t>& copy) {
        here.template local<Count>().value += 10 * copy[0];
      },
      std::span(values));
  box.async(0, [](Count& sum) noexcept { sum.value += 10'000; });
  box.barrier();
  EXPECT_EQ(count.value, box.rank() == 0 ? 11'111 * ranks_of(box) : 0);
}

TEST(Arguments, AreCopiedBeforeAnyHandlerCanChangeThem) {
  Mailbox box(MPI_COMM_WORLD, {4096, 64});
  std::vector<int> state(5, 0);
  box.attach(state);
  for (int i = 0; i < 1000; ++i) {
    box.async(
        i % box.size(),
        [first = state[0]](std::vector<int>& mine, std::span<const int> theirs) {
          EXPECT_EQ(theirs.back(), first);
          mine = std::vector(5, mine[0] + 1);
        },
        state);
  }
  box.barrier();
  EXPECT_EQ(sum_over_ranks(static_cast<std::uint64_t>(state[0])), 1000 * ranks_of(box));
}

TEST(Misuse, IsRefusedOnEveryRank) {
  EXPECT_THROW(Mailbox(MPI_COMM_WORLD, {.memory_bytes = 100}), std::invalid_argument);
  Mailbox box(MPI_COMM_WORLD);
  EXPECT_THROW(box.async(box.size(), [] {}), std::out_of_range);
  EXPECT_THROW(box.async(-1, [] {}), std::out_of_range);
  EXPECT_THROW(static_cast<void>(box.local<Count>()), std::logic_error);
  if (box.size() == 1) return;
  EXPECT_THROW(Mailbox(MPI_COMM_WORLD, {.shared_memory = box.rank() == 0}), std::invalid_argument);
}

// Each of these ends the job, and is run alone.
TEST(Fatal, DISABLED_AHandlerThrows) {
  Mailbox box(MPI_COMM_WORLD);
  if (box.rank() == 0) box.async(1, [] { throw std::runtime_error("out of cheese"); });
  box.barrier();
}

TEST(Fatal, DISABLED_AHandlerCallsBarrier) {
  Mailbox box(MPI_COMM_WORLD);
  if (box.rank() == 0) box.async(1, [](Mailbox& here) { here.barrier(); });
  box.barrier();
}

TEST(Fatal, DISABLED_StateIsNotAttached) {
  Mailbox box(MPI_COMM_WORLD);
  if (box.rank() == 0) box.async(1, [](Count&) {});
  box.barrier();
}

TEST(Fatal, DISABLED_TheBarrierIsForgotten) {
  Mailbox box(MPI_COMM_WORLD);
  if (box.rank() == 1) box.async(0, [] {});
}

TEST(Fatal, DISABLED_APollStandsInForTheBarrier) {
  Mailbox box(MPI_COMM_WORLD);
  if (box.rank() == 1) box.async(0, [] {});
  box.poll();
}

TEST(Fatal, DISABLED_AHandlerCallsAttach) {
  Mailbox box(MPI_COMM_WORLD);
  box.async(0, [](Mailbox& here) {
    static Count count;
    here.attach(count);
  });
  box.barrier();
}

TEST(Huge, DISABLED_AMessageOfOver4GiB) {
  Mailbox box(MPI_COMM_WORLD);
  Count count;
  box.attach(count);
  constexpr std::size_t bytes = (std::size_t{4} << 30U) + 5;
  if (box.rank() == 0) {
    std::string text(bytes, 'a');
    text.back() = 'z';
    box.async(
        1,
        [](Count& size, std::string_view all, int after) {
          size.value = all.size();
          EXPECT_EQ(all.find('z'), bytes - 1);
          EXPECT_EQ(after, 42);
        },
        text, 42);
  }
  box.barrier();
  EXPECT_EQ(sum_over_ranks(count.value), bytes);
}

}  // namespace
}  // namespace commgauge::testing
