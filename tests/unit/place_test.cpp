
#include <sstream>

#include "analysis/place/placement.hpp"
#include "commgauge/formats.hpp"
#include "formats/descriptions/host_lists.hpp"
#include "support/fabrics.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

TEST(Place, SpansTheFewestLeavesAndKeepsEachTogether) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const FabricShape shape{.across = seed % 3 == 0 ? 1 : 0.7, .latency = seed % 3 == 0};
    SyntheticFabric fabric(seed, FabricKind::collisions_and_nic, shape);
    const Assessment assessment = assess(fabric.measure());
    ASSERT_THAT(assessment.decisions.excluded, ::testing::SizeIs(1));
    for (const auto& [count, leaves] :
         {std::pair{7U, 1U}, {8U, 1U}, {16U, 2U}, {20U, 3U}, {31U, 4U}}) {
      const Placement placement = place(assessment, count);
      const std::set<std::string> hosts(placement.hosts.begin(), placement.hosts.end());
      ASSERT_THAT(hosts, ::testing::SizeIs(count));
      EXPECT_FALSE(hosts.contains(assessment.decisions.excluded[0]));
      std::vector<int> runs;
      for (const std::string& host : placement.hosts)
        runs.push_back(fabric.leaf_of(std::stoi(host.substr(1)), 0));
      runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
      EXPECT_THAT(runs, ::testing::SizeIs(leaves)) << seed;
      EXPECT_EQ(placement.spread.switches, leaves);
      EXPECT_GT(placement.of_first.crossings, placement.spread.crossings);
    }
    EXPECT_THAT(place(assessment, 32).hosts, IsEmpty());
  }
}

TEST(Place, StaysInOnePod) {
  const Assessment assessment = assess(matrix_of(16, [](int src, int dst) {
    return src % 4 == dst % 4 ? 10 : src % 2 == dst % 2 ? 8 : 6;
  }));
  EXPECT_THAT(place(assessment, 6).hosts, ElementsAre("h0", "h4", "h8", "h12", "h2", "h6"));
}

TEST(Place, TakesASlightlySlowHostOnlyToSaveASwitch) {
  const Assessment assessment = assess(matrix_of(10, [](int src, int dst) {
    return (src / 6 == dst / 6 ? 10 : 7) * (src == 1 || dst == 1 ? 0.95 : 1);
  }));
  EXPECT_THAT(place(assessment, 5).hosts, ElementsAre("h0", "h2", "h3", "h4", "h5"));
  EXPECT_THAT(place(assessment, 6).spread.slightly_slow, ElementsAre("h1"));
}

TEST(Place, NeverTakesAHostThatWasNotMeasured) {
  Results results = matrix_of(4, [](int /*src*/, int /*dst*/) { return 10; });
  results.provenance.push_back({.hosts = {"h0", "h1", "h2", "h3", "h4"}});
  const Placement placement = place(assess(results), 5);
  EXPECT_THAT(placement.hosts, IsEmpty());
  EXPECT_EQ(placement.fit, 4);
}

TEST(HostLists, FoldAndExpandInOrder) {
  EXPECT_EQ(fold_hosts({"n08", "n09", "n10", "n02", "login", "n3"}), "n[08-10,02],login,n3");
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::set<std::string> hosts;
    for (auto count = 1 + random() % 30; count > 0; --count)
      hosts.insert(fmt::format("{}{:0{}}", std::array{"n", "r1n", ""}.at(random() % 3),
                               92 + random() % 12, 1 + random() % 4));
    std::istringstream in("SwitchName=s Nodes=" + fold_hosts({hosts.begin(), hosts.end()}));
    std::set<std::string> back;
    for (const auto& entry : read_topology(in, "t")) back.insert(entry.first);
    ASSERT_EQ(back, hosts);
  }
}

}  // namespace
}  // namespace commgauge::testing
