// Memory stays within its limit, and waiting for it never ends in deadlock.
#include <thread>

#include "ranks.hpp"

namespace commgauge::testing {
namespace {

constexpr std::size_t memory_bytes = 128 << 10;
constexpr std::uint64_t flood = 100'000;  // of 8 bytes: six times the memory
constexpr auto count_one = [](Count& count, std::uint64_t /*value*/) { ++count.value; };

// The last rank is busy elsewhere at first, and gets `flood` messages for each rank in the end.
void expect_bounded(void (*send)(Mailbox&)) {
  for (const MailboxOptions& options : each_path(memory_bytes, 2048)) {
    Mailbox box(MPI_COMM_WORLD, options);
    Count count;
    box.attach(count);
    if (box.rank() == box.size() - 1) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    send(box);
    box.barrier();
    EXPECT_EQ(sum_over_ranks(box.counters().sent), sum_over_ranks(box.counters().handled));
    EXPECT_EQ(sum_over_ranks(count.value), flood * ranks_of(box));
    EXPECT_LE(box.counters().peak_memory_bytes, memory_bytes);
    EXPECT_GT(sum_over_ranks(box.counters().peak_memory_bytes), 0U);
  }
}

TEST(Pressure, AllRanksFloodOne) {
  expect_bounded([](Mailbox& box) {
    for (std::uint64_t i = 0; i < flood; ++i) box.async(box.size() - 1, count_one, i);
  });
}

TEST(Pressure, AFloodIsPassedOnToARankThatIsBusy) {
  expect_bounded([](Mailbox& box) {
    for (std::uint64_t i = 0; i < flood; ++i) {
      box.async(
          0, [](Mailbox& here, std::uint64_t n) { here.async(here.size() - 1, count_one, n); }, i);
    }
  });
}

TEST(Pressure, OneHandlerSendsAFlood) {
  if (sum_over_ranks(1) == 1) return;  // what a handler sends to its own rank has to be kept
  expect_bounded([](Mailbox& box) {
    if (box.rank() != 0) return;
    box.async(0, [](Mailbox& here) {
      for (std::uint64_t i = 0; i < flood * ranks_of(here); ++i) {
        here.async(here.size() - 1, count_one, i);
      }
    });
  });
}

TEST(Pressure, ARankThatIsFloodedFansOutToOneThatIsBusy) {
  if (sum_over_ranks(1) < 3) return;
  expect_bounded([](Mailbox& box) {
    for (std::uint64_t i = 0; box.rank() == 1 && i < flood; ++i) {
      box.async(
          0,
          [](Mailbox& here, std::uint64_t n) {
            for (std::uint64_t k = 0; n < 100 && k < flood / 100 * ranks_of(here); ++k) {
              here.async(here.size() - 1, count_one, k);
            }
          },
          i);
    }
  });
}

TEST(Pressure, LargeMessagesAddLittleToTheSharedBuffers) {
  const std::string large(memory_bytes / 8, 'x');
  for (const MailboxOptions& options : each_path(memory_bytes, 2048)) {
    Mailbox box(MPI_COMM_WORLD, options);
    for (int i = 0; i < 100; ++i) {
      box.async(
          0,
          [](Mailbox& here, std::string_view text) {
            here.async(
                here.size() - 1, [](std::string_view) {}, text);
          },
          large);
    }
    box.barrier();
    EXPECT_EQ(sum_over_ranks(box.counters().handled), 200 * ranks_of(box));
    EXPECT_LE(box.counters().peak_memory_bytes, memory_bytes * 3 / 2 + 2 * large.size());
  }
}

TEST(Pressure, HandlersThatFloodEachOtherAllFinish) {
  for (const MailboxOptions& options : each_path(memory_bytes, 2048)) {
    Mailbox box(MPI_COMM_WORLD, options);
    Count count;
    box.attach(count);
    box.async(next_rank(box), [](Mailbox& here) {
      for (std::uint64_t i = 0; i < flood; ++i) here.async(next_rank(here), count_one, i);
    });
    box.barrier();
    EXPECT_EQ(count.value, flood);
  }
}

TEST(Pressure, RanksThatWaitInDifferentMailboxesAllFinish) {
  for (const MailboxOptions& options : each_path(memory_bytes, 2048)) {
    Mailbox first(MPI_COMM_WORLD, options);
    Mailbox second(MPI_COMM_WORLD, options);
    std::array<Count, 2> counts{};
    first.attach(counts[0]);
    second.attach(counts[1]);
    const int next = next_rank(first);
    for (std::uint64_t i = 0; i < 2 * flood; ++i) {
      ((i < flood) == (first.rank() % 2 == 0) ? first : second).async(next, count_one, i);
    }
    first.barrier();
    EXPECT_EQ(counts[0].value, flood);
    second.barrier();
    EXPECT_EQ(counts[1].value, flood);
  }
}

struct Other {
  Mailbox& box;
};

TEST(Pressure, AHandlerOfOneMailboxSendsOnAnother) {
  for (const MailboxOptions& options : each_path(memory_bytes, 2048)) {
    Mailbox first(MPI_COMM_WORLD, options);
    Mailbox second(MPI_COMM_WORLD, options);
    Other other{second};
    Count count;
    first.attach(other);
    second.attach(count);
    for (std::uint64_t i = 0; i < flood; ++i) {
      first.async(
          next_rank(first),
          [](Other& to, std::uint64_t n) { to.box.async(next_rank(to.box), count_one, n); }, i);
    }
    first.barrier();
    second.barrier();
    EXPECT_EQ(count.value, flood);
    EXPECT_LE(second.counters().peak_memory_bytes, memory_bytes);
  }
}

TEST(Pressure, AHandlerOfOneMailboxSendsToItsOwnRankOnAnother) {
  for (const MailboxOptions& options : each_path(memory_bytes, 2048)) {
    for (const bool do_all_send : {false, true}) {
      Mailbox first(MPI_COMM_WORLD, options);
      Mailbox second(MPI_COMM_WORLD, options);
      Other other{second};
      Count count;
      first.attach(other);
      second.attach(count);
      const std::uint64_t sends = do_all_send || first.rank() == 0 ? flood : 0;
      for (std::uint64_t i = 0; i < sends; ++i) {
        first.async(
            next_rank(first),
            [](Other& to, std::uint64_t n) {
              to.box.async(static_cast<int>(n % ranks_of(to.box)), count_one, n);
            },
            i);
      }
      first.barrier();
      second.barrier();
      EXPECT_EQ(sum_over_ranks(count.value), sum_over_ranks(sends));
      EXPECT_LE(second.counters().peak_memory_bytes, memory_bytes);
    }
  }
}

// Each message fills a buffer, so memory runs out within microseconds.
TEST(Pressure, AFastFloodPassesThroughThreeMailboxes) {
  static constexpr auto arrive = [](Count& count, std::string_view) { ++count.value; };
  static constexpr auto spread = [](Other& to, std::string_view text) {
    to.box.async(static_cast<int>(to.box.counters().sent % ranks_of(to.box)), arrive, text);
  };
  static constexpr auto keep = [](Other& to, std::string_view text) {
    to.box.async(to.box.rank(), spread, text);
  };
  constexpr std::uint64_t sends = 2000;
  const std::string payload(1500, 'x');
  for (const MailboxOptions& options : each_path(memory_bytes, 2048)) {
    Mailbox first(MPI_COMM_WORLD, options);
    Mailbox second(MPI_COMM_WORLD, options);
    Mailbox third(MPI_COMM_WORLD, options);
    Other after_first{second};
    Other after_second{third};
    Count count;
    first.attach(after_first);
    second.attach(after_second);
    third.attach(count);
    for (std::uint64_t i = 0; i < sends; ++i) first.async(next_rank(first), keep, payload);
    for (Mailbox* box : {&first, &second, &third}) {
      box->barrier();
      EXPECT_LE(box->counters().peak_memory_bytes, memory_bytes);
    }
    EXPECT_EQ(sum_over_ranks(count.value), sends * ranks_of(first));
  }
}

}  // namespace
}  // namespace commgauge::testing
