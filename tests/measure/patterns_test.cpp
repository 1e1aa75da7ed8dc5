// Patterns on ranks that share one thread, so that what they move can be checked without MPI.
#include <deque>
#include <map>
#include <numeric>
#include <random>

#include "measure/engine/method.hpp"
#include "measure/engine/paths/paths.hpp"
#include "measure/patterns/catalogue.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

// The sends and receives of each ordered pair of ranks.
using Posted = std::map<std::pair<int, int>, std::array<std::vector<Span>, 2>>;

// It only takes note, as if every message of a step were under way at once.
struct NotingBackend {
  Posted& posted;
  int rank;

  static std::string why_unsupported(const Task& /*task*/) { return ""; }
  void prepare(const Task& /*task*/, Buffers /*arenas*/) {}
  void mark(std::size_t /*index*/) {}
  void finish() {}
  static double seconds_between(std::size_t /*from*/, std::size_t /*to*/) { return 0; }

  void send(Span data, int peer) { posted[{rank, peer}][0].push_back(data); }
  void recv(Span data, int peer) { posted[{peer, rank}][1].push_back(data); }
  void exchange(Span out, int to, Span in, int from) {
    send(out, to);
    recv(in, from);
  }
  void begin() {}
  void post_send(Span data, int peer) { send(data, peer); }
  void post_recv(Span data, int peer) { recv(data, peer); }
  void wait_all() {}
  void signal(int /*peer*/) {}
  void await(int /*peer*/) {}
  void collective(auto /*op*/, Buffers /*buffers*/) {}
};

class Patterns : public ::testing::Test {
 protected:
  template <class Pattern>
  void step(Task task) {
    posted.clear();
    workspaces.clear();
    for (task.rank = 0; task.rank < task.ranks; ++task.rank) {
      task.peer = task.rank ^ 1;
      task.initiator = task.rank % 2 == 0;
      if (task.ring) task.ring = {patterns::behind(task, 1), patterns::ahead(task, 1)};
      Layout layout;
      Pattern::lay_out(task, layout);
      Workspace& workspace = workspaces.emplace_back(arenas, arenas);
      workspace.load(task, layout);
      workspace.fill(7);
      NotingBackend backend{posted, task.rank};
      Pattern::step(backend, task, workspace.ring().current());
    }
    deliver();
  }

  void deliver() {
    std::map<const unsigned char*, std::size_t> targets;
    for (const auto& [pair, ends] : posted) {
      const auto& [sends, receives] = ends;
      ASSERT_EQ(sends.size(), receives.size());
      for (std::size_t i = 0; i < sends.size(); ++i) {
        ASSERT_EQ(sends[i].size(), receives[i].size());
        if (sends[i].empty()) continue;
        std::ranges::copy(sends[i], receives[i].begin());
        EXPECT_TRUE(targets.emplace(receives[i].data(), receives[i].size()).second);
      }
    }
    const unsigned char* end = nullptr;
    for (const auto& [start, bytes] : targets) EXPECT_GE(start, std::exchange(end, start + bytes));
  }

  std::size_t count_wrong_ranks() {
    return static_cast<std::size_t>(std::ranges::count_if(
        workspaces, [](Workspace& workspace) { return workspace.check().has_value(); }));
  }

  Heartbeat heartbeat;
  ArenaMaker arenas = host_arenas(heartbeat, allocate_pages);
  std::deque<Workspace> workspaces;
  Posted posted;
};

TEST_F(Patterns, EveryMessageFillsAPartOfItsOwnWithWhatIsExpectedThere) {
  std::mt19937 random(3);
  for (std::size_t i = 0; i < 20 * names_of(Operation{}).size(); ++i) {
    const auto op = static_cast<Operation>(i % names_of(Operation{}).size());
    if (family_of(op) > Family::exchange || has(op, trait::one_sided)) continue;
    Task task = Method{.window = 1 + random() % 5, .async = random() % 2 == 0}.task(op, {});
    task.bytes = 8 + random() % 300;
    task.ranks = 2 + 2 * static_cast<int>(random() % 3);
    task.root = static_cast<int>(random() % 2);
    SCOPED_TRACE(describe(task));
    with_pattern(task, [&]<class Pattern>() {
      if constexpr (RunsOn<Pattern, NotingBackend>) step<Pattern>(task);
    });
    EXPECT_THAT(posted, Not(IsEmpty()));
    EXPECT_EQ(count_wrong_ranks(), 0);
  }
}

TEST_F(Patterns, ARingOfAnySizeDeliversBothWays) {
  for (int ranks = 2; ranks < 6; ++ranks) {
    step<patterns::BothNeighbours>({.op = Operation::bandwidth,
                                    .bytes = 9,
                                    .window = 6,
                                    .ranks = ranks,
                                    .ring = Neighbours{}});
    EXPECT_EQ(count_wrong_ranks(), 0) << ranks;
  }
}

TEST(Incast, TheRootReceivesExactlyTheBytesOfTheRecord) {
  std::mt19937 random(5);
  for (int i = 0; i < 300; ++i) {
    Task task{.op = Operation::incast,
              .path = {i % 2 == 0 ? BackendKind::nccl : BackendKind::mpi},
              .type = DataType::uint8,
              .ranks = 2 + static_cast<int>(random() % 40)};
    task.bytes = task.least() + random() % 5000;
    task.rank = task.root = static_cast<int>(random() % static_cast<unsigned>(task.ranks));
    const Layout layout = layout_of(task);
    EXPECT_EQ(layout.recv_bytes, task.bytes);
    EXPECT_GT(std::ranges::min(layout.outputs, {}, &Part::bytes).bytes, 0);
  }
}

TEST(CountTables, ScalingLosesNothingAndKeepsTheProportions) {
  std::mt19937 random(7);
  for (int i = 0; i < 100; ++i) {
    const int ranks = 2 + static_cast<int>(random() % 9);
    std::vector<Bytes> given(static_cast<std::size_t>(ranks * ranks));
    for (Bytes& count : given) count = random() % 3 == 0 ? 0 : 1 + random() % 1000;
    given[1] = 1001;
    const CountTable table = CountTable::of_bytes(ranks, given);
    const Bytes size = 4 * (5000 + random() % 100'000);
    const double scale = static_cast<double>(size) * ranks /
                         static_cast<double>(std::reduce(given.begin(), given.end()));
    Bytes total = 0;
    for (int place = 0; const Bytes count : given) {
      EXPECT_EQ(table.bytes(place / ranks, place % ranks, table.own_size(), 1), count);
      const Bytes scaled = table.bytes(place / ranks, place % ranks, size, 4);
      EXPECT_NEAR(static_cast<double>(scaled), static_cast<double>(count) * scale, 4);
      total += scaled;
      ++place;
    }
    EXPECT_EQ(total, size * static_cast<Bytes>(ranks));
  }
}

TEST(CountTables, ASkewFollowsZipf) {
  const CountTable table = CountTable::skewed(3, 1);
  EXPECT_EQ(std::tuple(table.bytes(2, 0, 1100, 1), table.bytes(0, 1, 1100, 1),
                       table.bytes(1, 2, 1100, 1)),
            std::tuple(600, 300, 200));
  EXPECT_NEAR(table.imbalance(), 18.0 / 11, 1e-9);
  EXPECT_EQ(CountTable::skewed(5, 0).name(), "");
}

// All that an operation with unequal counts has to say. Some of its parts are empty.
struct Skewed {
  static Bytes count(const Task& task, int from, int to) {
    return task.bytes * static_cast<Bytes>((2 * from + to) % 4);
  }
  static void lay_out(const Task& task, Layout& layout) {
    for (int rank = 0; rank < task.ranks; ++rank) {
      layout.sends(count(task, task.rank, rank), task.rank, rank);
      layout.receives(count(task, rank, task.rank), rank, task.rank);
    }
  }
  static void step(Backend auto& backend, const Task& task, Buffers buffers) {
    backend.begin();
    for (int rank = 0; rank < task.ranks; ++rank) {
      backend.post_recv(buffers.output(rank), rank);
      backend.post_send(buffers.input(rank), rank);
    }
    backend.wait_all();
  }
};

TEST_F(Patterns, AWrongByteInUnequalPartsIsPutDownToItsSender) {
  step<Skewed>({.op = Operation::mesh, .bytes = 5, .ranks = 5});
  EXPECT_EQ(count_wrong_ranks(), 0);
  ASSERT_EQ(posted.size(), 25);
  for (const auto& [pair, ends] : posted) {
    const Span part = ends[1].at(0);
    for (std::size_t offset = 0; offset < part.size(); ++offset) {
      const unsigned char right = std::exchange(part[offset], part[offset] ^ 1U);
      const Mismatch wrong = workspaces.at(static_cast<std::size_t>(pair.second)).check().value();
      EXPECT_EQ(std::tuple(wrong.source, wrong.offset, wrong.expected),
                std::tuple(pair.first, offset, right));
      part[offset] = right;
    }
  }
}

TEST_F(Patterns, AReductionMayBeScatteredInUnequalParts) {
  const Task task{.op = Operation::reduce_scatter, .bytes = 64, .ranks = 1};
  Layout layout;
  layout.sends_operands(64);
  layout.receives_results(12, 52);
  layout.receives_results(52, 0);
  Workspace workspace(arenas, arenas);
  workspace.load(task, layout);
  workspace.fill(1);
  const Buffers buffers = workspace.ring().current();
  std::ranges::copy(buffers.send, buffers.recv.begin());
  EXPECT_TRUE(workspace.check().has_value());
  std::ranges::rotate(buffers.recv, buffers.recv.begin() + 52);
  EXPECT_FALSE(workspace.check().has_value());
}

TEST(BackEnds, SayWhatTheyCannotRunBeforeAnythingStarts) {
  EXPECT_EQ(why_unsupported({.op = Operation::allreduce}), "");
  EXPECT_EQ(why_unsupported({.op = Operation::host_to_device}), "MPI cannot run host_to_device");
  EXPECT_THAT(why_unsupported({.op = Operation::reduce, .reduction = Reduction::avg}),
              HasSubstr("no avg operator"));
  EXPECT_THAT(refusal_of([] { require_support({.timing = Timing::graph}); }),
              HasSubstr("--timing graph needs --backend nccl"));
}

}  // namespace
}  // namespace commgauge::testing
