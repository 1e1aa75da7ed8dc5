#include "mailbox/routes.hpp"

#include <gtest/gtest.h>

#include <random>

namespace commgauge::detail {
namespace {

TEST(Routes, EveryMessageArrivesInTwoHopsOfWhichOneLeavesTheNode) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<int> node_of(1 + random() % 30);
    for (int& node : node_of) node = static_cast<int>(random() % (1 + seed % 7));
    const MailboxOptions options{.memory_bytes = 1 << 20, .routing = MailboxOptions::Routing::node};
    std::vector<Routes> all;
    for (int rank = 0; rank < std::ssize(node_of); ++rank) all.emplace_back(node_of, rank, options);
    for (const Routes& from : all) {
      EXPECT_EQ(from.buffer_bytes(), all[0].buffer_bytes());
      EXPECT_LE(from.buffer_bytes() * static_cast<std::size_t>(from.lanes()), 1U << 18U) << seed;
      for (int to = 0; to < from.size(); ++to) {
        const int via = from.next_hop(to);
        EXPECT_EQ(from.next_hop(via), via);
        EXPECT_TRUE(via == to || from.is_neighbour(via));
        EXPECT_EQ(all[static_cast<std::size_t>(via)].next_hop(to), to) << seed;
      }
    }
  }
}

TEST(Routes, LanesGrowWithTheNodesPlusTheRanksOfOne) {
  std::vector<int> node_of;
  for (int rank = 0; rank < 1024 * 64; ++rank) node_of.push_back(rank / 64);
  const Routes routes(node_of, 4321, {});
  EXPECT_TRUE(routes.by_node());
  EXPECT_EQ(routes.lanes(), 1023 + 64);
  node_of.resize(256);
  EXPECT_FALSE(Routes(node_of, 0, {}).by_node());
}

}  // namespace
}  // namespace commgauge::detail
