// Exactly once and in order, for seeded random traffic.
#include <numeric>
#include <random>

#include "ranks.hpp"

namespace commgauge::testing {
namespace {

// Each message carries its number among those from its sender to its receiver.
class Ledger {
 public:
  Ledger(Mailbox& box, std::uint64_t seed)
      : box_(box),
        random_(seed * 64 + static_cast<std::uint64_t>(box.rank())),
        sent_(ranks_of(box)),
        received_(ranks_of(box)) {
    box.attach(*this);
  }

  void send(int depth) {
    const std::size_t to = random_() % 4 == 0 ? 0 : random_() % sent_.size();
    const std::uint64_t number = sent_[to]++;
    const auto from = static_cast<std::size_t>(box_.rank());
    const int round = round_;
    if (random_() % 2 == 0) {
      return box_.async(
          static_cast<int>(to),
          [from, round](Ledger& ledger, std::uint64_t n, int left) {
            ledger.receive(from, round, n, left);
          },
          number, depth);
    }
    std::vector<std::uint64_t> values(random_() % (random_() % 50 == 0 ? 3000 : 12));
    std::iota(values.begin(), values.end(), number);
    box_.async(
        static_cast<int>(to),
        [from, round, number, depth](Ledger& ledger, std::span<const std::uint64_t> view,
                                     std::size_t size) {
          EXPECT_EQ(view.size(), size);
          ledger.receive(from, round, number, depth);
          // The view must outlast whatever this handler has sent.
          auto expected = number;
          EXPECT_TRUE(std::ranges::all_of(view, [&](auto value) { return value == expected++; }));
        },
        values, values.size());
  }

  void run_round() {
    for (std::uint64_t i = random_() % 300; i > 0; --i) {
      send(static_cast<int>(random_() % 5));
      if (random_() % 40 == 0) box_.poll();
    }
    box_.barrier();
    ++round_;
  }

  void expect_balance() {
    std::vector<std::uint64_t> expected(sent_.size());
    MPI_Alltoall(sent_.data(), 1, MPI_UINT64_T, expected.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    EXPECT_EQ(received_, expected);
    EXPECT_EQ(box_.counters().sent, std::reduce(sent_.begin(), sent_.end()));
    EXPECT_EQ(box_.counters().handled, std::reduce(expected.begin(), expected.end()));
  }

 private:
  void receive(std::size_t from, int round, std::uint64_t number, int depth) {
    EXPECT_EQ(round, round_) << "a message crossed a barrier";
    EXPECT_EQ(number, received_[from]++);
    EXPECT_FALSE(std::exchange(is_running_, true)) << "a handler ran inside another";
    for (std::uint64_t i = depth == 0 ? 0 : random_() % 4; i > 0; --i) send(depth - 1);
    is_running_ = false;
  }

  Mailbox& box_;
  std::mt19937_64 random_;
  std::vector<std::uint64_t> sent_;
  std::vector<std::uint64_t> received_;
  int round_ = 0;
  bool is_running_ = false;
};

TEST(Delivery, IsExactlyOnceAndInOrder) {
  const char* const wanted = std::getenv("SEEDS");
  for (std::uint64_t seed = 0; seed < (wanted != nullptr ? std::stoul(wanted) : 12); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const std::size_t buffer_bytes = std::size_t{64} << random() % 8;
    Mailbox box(MPI_COMM_WORLD, {.memory_bytes = buffer_bytes * (32U << random() % 3),
                                 .buffer_bytes = buffer_bytes,
                                 .routing = static_cast<MailboxOptions::Routing>(1 + seed % 2),
                                 .shared_memory = random() % 3 != 0,
                                 .ranks_per_node = static_cast<int>(random() % 4)});
    Ledger ledger(box, seed);
    for (int round = 0; round < 4; ++round) ledger.run_round();
    ledger.expect_balance();
  }
}

TEST(Delivery, BroadcastsKeepTheirPlaceAmongOtherMessages) {
  for (const MailboxOptions& options : each_path(8192, 128)) {
    Mailbox box(MPI_COMM_WORLD, options);
    std::vector<int> next(ranks_of(box));
    box.attach(next);
    const auto take = [from = static_cast<std::size_t>(box.rank())](std::vector<int>& due, int n) {
      EXPECT_EQ(n, due[from]++);
    };
    for (int number = 0; number < 200; number += 2) {
      box.async_broadcast(take, number);
      for (int to = 0; to < box.size(); ++to) box.async(to, take, number + 1);
    }
    box.barrier();
    EXPECT_EQ(next, std::vector(ranks_of(box), 200));
  }
}

// Rank 0 numbers all that it sends, from its own loop and from handlers.
TEST(Delivery, HandlersDoNotOvertakeABroadcastThatTheyInterrupt) {
  static constexpr auto take = [](std::array<int, 2>& latest, int number) {
    EXPECT_LT(std::exchange(latest[1], number), number);
  };
  for (const MailboxOptions& options : each_path(1 << 16, 512)) {
    Mailbox box(MPI_COMM_WORLD, options);
    std::array<int, 2> numbers{};  // sent and received
    box.attach(numbers);
    for (int i = 0; i < 3000; ++i) {
      if (box.rank() == 0) box.async_broadcast(take, ++numbers[0]);
      box.async(0, [i](Mailbox& here, std::array<int, 2>& latest) {
        if (i % 100 == 0) here.async_broadcast(take, ++latest[0]);
        here.async(i % here.size(), take, ++latest[0]);
      });
    }
    box.barrier();
    EXPECT_EQ(sum_over_ranks(box.counters().sent), sum_over_ranks(box.counters().handled));
  }
}

// Every rank numbers all that it sends, while it relays messages of the same kind.
TEST(Delivery, RelayingDoesNotLetAHandlerOvertakeABroadcast) {
  struct Numbers {
    int sent = 0;
    std::vector<int> latest;
  };
  static constexpr auto take = [](Numbers& numbers, std::size_t from, int number) {
    EXPECT_LT(std::exchange(numbers.latest[from], number), number);
  };
  constexpr auto send_some = [](Mailbox& here, Numbers& numbers, int to) {
    for (int i = 0; i < 16; ++i)
      here.async(to, take, static_cast<std::size_t>(here.rank()), ++numbers.sent);
  };
  for (const MailboxOptions& options : each_path(1 << 16, 512)) {
    Mailbox box(MPI_COMM_WORLD, options);
    Numbers numbers{.latest = std::vector<int>(ranks_of(box))};
    box.attach(numbers);
    std::minstd_rand random(static_cast<unsigned>(box.rank() + 1));
    const auto any_rank = [&] { return static_cast<int>(random() % ranks_of(box)); };
    for (int i = 0; i < 1500; ++i) {
      box.async_broadcast(take, static_cast<std::size_t>(box.rank()), ++numbers.sent);
      const int to = any_rank();
      box.async(any_rank(), send_some, to);
    }
    box.barrier();
  }
}

// Texts of every length that is copied in its own way, among messages with no bytes and with
// padding.
TEST(Delivery, HandlersInTurnKeepTheirOrderAndContents) {
  struct alignas(32) Wide {
    int number;
  };
  static constexpr auto text_of = [](int number) {
    std::string text(static_cast<std::size_t>(number % 140), ' ');
    std::iota(text.begin(), text.end(), static_cast<char>(number));
    return text;
  };
  for (const MailboxOptions& options : each_path(1 << 18, 4096)) {
    Mailbox box(MPI_COMM_WORLD, options);
    int due = 0;
    box.attach(due);
    std::minstd_rand random(1);
    for (int number = 0; number < 5000; ++number) {
      switch (random() % 4) {
        case 0:
          box.async(next_rank(box), [](int& next) { ++next; });
          break;
        case 1:
          box.async(next_rank(box), [number](int& next) { EXPECT_EQ(number, next++); });
          break;
        case 2:
          box.async(
              next_rank(box),
              [](int& next, std::string_view text) { EXPECT_EQ(text, text_of(next++)); },
              text_of(number));
          break;
        default:
          box.async(
              next_rank(box),
              [](int& next, std::span<const Wide> wide) {
                EXPECT_EQ(reinterpret_cast<std::uintptr_t>(wide.data()) % alignof(Wide), 0);
                EXPECT_EQ(wide[0].number, next++);
              },
              std::vector<Wide>{{number}});
      }
    }
    box.barrier();
    EXPECT_EQ(due, 5000);
    EXPECT_EQ(box.counters().sent, 5000);
    EXPECT_EQ(box.counters().handled, 5000);
  }
}

struct Retry {
  void operator()(Mailbox& box, Count& answers, std::uint64_t value) const {
    if (answers.value == 0) box.async(box.rank(), *this, value);
  }
};

TEST(Delivery, AQuestionLeavesWhileHandlersSpinOnItsAnswer) {
  for (const std::uint64_t spinning : {1'000U, 10'000U}) {  // within the memory, and beyond it
    Mailbox box(MPI_COMM_WORLD, {1 << 16, 512});
    Count answers;
    box.attach(answers);
    box.async(box.rank(), [spinning](Mailbox& asker) {
      asker.async(next_rank(asker), [from = asker.rank()](Mailbox& here) {
        here.async(from, [](Count& count) { ++count.value; });
      });
      for (std::uint64_t i = 0; i < spinning; ++i) asker.async(asker.rank(), Retry(), i);
    });
    box.barrier();
    EXPECT_EQ(answers.value, 1U);
  }
}

struct Hop {
  void operator()(Mailbox& box, Count& count, int left) const {
    ++count.value;
    if (left > 1) box.async(next_rank(box), *this, left - 1);
  }
};

TEST(Delivery, TheBarrierOutlastsALongChain) {
  for (const MailboxOptions& options : each_path(1 << 20, 4096)) {
    Mailbox box(MPI_COMM_WORLD, options);
    Count count;
    box.attach(count);
    if (box.rank() == 0) box.async(0, Hop(), 500);
    box.barrier();
    EXPECT_EQ(sum_over_ranks(count.value), 500U);
  }
}

TEST(Delivery, PollingAloneBringsAnAnswer) {
  Mailbox box(MPI_COMM_WORLD);
  Count answers;
  box.attach(answers);
  box.async(next_rank(box), [from = box.rank()](Mailbox& here) {
    here.async(from, [](Count& count) { ++count.value; });
  });
  std::size_t ran = box.counters().handled;
  while (answers.value == 0) ran += box.poll();
  EXPECT_EQ(ran, box.counters().handled);
  box.barrier();
}

TEST(Delivery, LeavesTheProgramsOwnMessagesAlone) {
  Mailbox box(MPI_COMM_WORLD, {.shared_memory = false});
  int own = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&own, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  box.async_broadcast([] {});
  box.barrier();
  const int sent = 7;
  MPI_Send(&sent, 1, MPI_INT, next_rank(box), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(own, sent);
  EXPECT_EQ(box.counters().handled, ranks_of(box));
}

TEST(Delivery, RoutingByNodeKeepsFewLanesAndAddsNothingToTheNetwork) {
  Mailbox box(MPI_COMM_WORLD, {.routing = MailboxOptions::Routing::node, .ranks_per_node = 2});
  if (box.size() < 4 || box.size() % 2 != 0) return;
  EXPECT_EQ(box.layout().nodes, box.size() / 2);
  EXPECT_EQ(box.layout().lanes, box.layout().nodes + 1);
  for (int i = 0; i < 1000 * box.size(); ++i)
    box.async(
        i % box.size(), [](std::int64_t) {}, std::int64_t{i});
  EXPECT_EQ(box.counters().sent, 1000 * ranks_of(box));
  box.barrier();
  const std::uint64_t far = 1000 * ranks_of(box) * (ranks_of(box) - 2);
  EXPECT_EQ(sum_over_ranks(box.counters().relayed), far / 2);
  EXPECT_NEAR(
      static_cast<double>(sum_over_ranks(box.counters().network_bytes)) / static_cast<double>(far),
      8, 0.05);
}

}  // namespace
}  // namespace commgauge::testing
