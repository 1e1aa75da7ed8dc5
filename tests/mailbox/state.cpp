// How handlers reach a rank's own objects: by their type, or through handles.
#include "ranks.hpp"

namespace commgauge::testing {
namespace {

using CountHandle = Mailbox::Handle<Count>;
static_assert(std::is_trivially_copyable_v<CountHandle> && sizeof(CountHandle) == 8);

enum class Vertex : std::uint64_t {};

template <class Call>
void expect_refusal(Call call, std::string_view words) {
  std::string message = "it was not refused";
  try {
    static_cast<void>(call());
  } catch (const std::logic_error& error) {
    message = error.what();
  }
  EXPECT_NE(message.find(words), std::string::npos) << message;
}

void count_one_on_each(Mailbox& box) {
  box.async(next_rank(box), [](Count& count) { ++count.value; });
  box.barrier();
}

TEST(State, ASecondObjectOfOneTypeIsRefusedAndTheFirstStays) {
  Mailbox box(MPI_COMM_WORLD);
  Count first;
  Count second;
  box.attach(first);
  box.attach(first);
  expect_refusal([&] { box.attach(second); },
                 "another commgauge::testing::Count is already attached");
  count_one_on_each(box);
  EXPECT_EQ(first.value, 1U);
  EXPECT_EQ(second.value, 0U);
}

TEST(State, IsSwappedBetweenPhasesByDetaching) {
  Mailbox box(MPI_COMM_WORLD);
  box.detach<Count>();
  std::array<Count, 3> phases;
  for (Count& count : phases) {
    box.attach(count);
    count_one_on_each(box);
    box.detach<Count>();
  }
  for (const Count& count : phases) EXPECT_EQ(count.value, 1U);
  expect_refusal([&] { return box.local<Count>(); }, "no commgauge::testing::Count is attached");
}

TEST(State, HandlesReachSeveralObjectsOfOneType) {
  struct Update {
    CountHandle target;
    std::optional<std::uint64_t> amount;
  };
  // Ranks need not have made as many mailboxes.
  if (Mailbox(MPI_COMM_WORLD).rank() == 1) {
    const Mailbox own(MPI_COMM_SELF);
  }
  for (const MailboxOptions& options : each_path(1 << 16, 512)) {
    Mailbox box(MPI_COMM_WORLD, options);
    std::array<Count, 4> counts;
    box.attach(counts[0]);
    const CountHandle captured = box.make_handle(counts[1]);
    const CountHandle passed = box.make_handle(counts[2]);
    const CountHandle member = box.make_handle(counts[3]);
    for (int i = 0; i < 100; ++i) {
      box.async(next_rank(box), [captured, one = Vertex{1}](Mailbox& here) {
        here.local(captured).value += static_cast<std::uint64_t>(one);
      });
      box.async(
          next_rank(box), [](Mailbox& here, CountHandle one) { here.local(one).value += 2; },
          passed);
      box.async(
          next_rank(box),
          [](Mailbox& here, Update update) { here.local(update.target).value += *update.amount; },
          Update{member, 3});
    }
    box.async_broadcast(
        [](Mailbox& here, std::span<const CountHandle> all) {
          EXPECT_NE(&here.local(all[0]), &here.local(all[1]));
        },
        std::vector{captured, passed});
    box.barrier();
    for (std::size_t i = 0; i < counts.size(); ++i) EXPECT_EQ(counts[i].value, 100 * i);
  }
}

TEST(State, ABadHandleNeverGivesAnotherObject) {
  Mailbox box(MPI_COMM_WORLD);
  Mailbox other(MPI_COMM_WORLD);
  std::array<Count, 3> counts;
  const CountHandle old = box.make_handle(counts[0]);
  const CountHandle foreign = other.make_handle(counts[1]);
  EXPECT_FALSE(old == foreign);
  expect_refusal([&] { return box.local(CountHandle()); }, "is empty");
  expect_refusal([&] { return box.local(foreign); }, "belongs to another mailbox");
  expect_refusal([&] { box.detach(foreign); }, "belongs to another mailbox");
  box.detach(old);
  EXPECT_EQ(&box.local(box.make_handle(counts[2])), &counts[2]);
  expect_refusal([&] { return box.local(old); }, "was detached");
  expect_refusal([&] { box.detach(old); }, "was detached");
}

TEST(State, HandlesMadeInAnotherOrderAreNoticedByTheirType) {
  Mailbox box(MPI_COMM_WORLD);
  Count count;
  int number = 0;
  if (box.rank() != 0) static_cast<void>(box.make_handle(number));
  const CountHandle handle = box.make_handle(count);
  if (box.rank() == 0 && box.size() > 1) {
    box.async(1, [handle](Mailbox& here) {
      expect_refusal([&] { return here.local(handle); }, "in the same order");
    });
  }
  box.barrier();
}

TEST(State, CannotBeChangedByAHandler) {
  Mailbox box(MPI_COMM_WORLD);
  Count count;
  box.attach(count);
  box.async(box.rank(), [handle = box.make_handle(count)](Mailbox& here, Count& own) {
    expect_refusal([&] { return here.make_handle(own); }, "a handler cannot call make_handle()");
    expect_refusal([&] { here.detach(handle); }, "a handler cannot call detach()");
    expect_refusal([&] { here.detach<Count>(); }, "a handler cannot call detach()");
    ++here.local(handle).value;
  });
  box.barrier();
  EXPECT_EQ(count.value, 1U);
}

// This ends the job, and is run alone.
TEST(Fatal, DISABLED_AHandleIsNotMadeYet) {
  Mailbox box(MPI_COMM_WORLD);
  Count count;
  if (box.rank() == 0) {
    box.async(1, [handle = box.make_handle(count)](Mailbox& here) { ++here.local(handle).value; });
  }
  box.barrier();
}

}  // namespace
}  // namespace commgauge::testing
