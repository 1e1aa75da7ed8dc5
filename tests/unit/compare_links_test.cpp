// Where compare puts the changes of a matrix, and what it says of the hardware.
#include "support/host_builds.hpp"
#include "support/matchers.hpp"
#include "support/slow_hosts.hpp"

namespace commgauge::testing {
namespace {

class CompareLinks : public ::testing::Test {
 protected:
  ComparisonFacts facts(const HostCaps& before, const HostCaps& after) {
    const Results baseline = launches_with(before, 4, 0.01, random);
    return comparison_facts(baseline, launches_with(after, 4, 0.01, random), 0.05);
  }

  std::mt19937 random{30};
};

TEST_F(CompareLinks, EachSlowHostGetsItsOwnRatio) {
  for (int trial = 0; trial < 12; ++trial) {
    const HostCaps caps = random_caps(4 + trial, random);
    EXPECT_TRUE(names_just_the_slow_hosts(facts({caps.hosts}, caps), caps)) << trial;
  }
  HostCaps most{30};
  for (int host = 0; host < 25; ++host) most.slow_down(host, 1.15 + 0.05 * host);
  EXPECT_TRUE(names_just_the_slow_hosts(facts({30}, most), most));
}

TEST_F(CompareLinks, PairsThatTheUplinksHoldBackDoNotThinOutAHostsLoss) {
  const HostCaps before{.hosts = 12,
                        .path = [](int src, int dst) { return src / 4 == dst / 4 ? 1.0 : 2.0; }};
  HostCaps after = before;
  after.slow_down(1, 1.3);
  after.slow_down(6, 3);
  EXPECT_TRUE(names_just_the_slow_hosts(facts(before, after), after));
}

TEST_F(CompareLinks, TimingsThatNeverSettledShowNoChangeOfAPair) {
  const auto unsettled = [&] {
    Results results = launches_with({.hosts = 6}, 1, 0.01, random);
    for (Record& record : results.records) {
      record.time_us = record.time_us.value_or(0) * std::lognormal_distribution(0.0, 1.0)(random);
      record.method.edit()->noisy = true;
    }
    return results;
  };
  for (int trial = 0; trial < 20; ++trial) {
    const Results baseline = unsettled();
    EXPECT_THAT(comparison_facts(baseline, unsettled(), 0.05).changes, IsEmpty()) << trial;
  }
}

TEST_F(CompareLinks, ASlowUplinkNamesNoHost) {
  const auto path = [](int src, int dst) { return (src < 4) == (dst < 4) ? 1 : 1.3; };
  const ComparisonFacts result = facts({12}, {.hosts = 12, .path = path});
  ASSERT_EQ(result.changes.size(), 1U);
  EXPECT_THAT(std::get<change_scope::AcrossGroup>(result.changes[0].scope).endpoints,
              ElementsAre("h0", "h1", "h2", "h3"));
  EXPECT_THAT(result.changes[0].hosts, IsEmpty());
}

TEST_F(CompareLinks, WhenAllFallOnlyWhatFellFurtherStandsApart) {
  HostCaps before;
  before.slow_down(1, 2);
  HostCaps after{.path = [](int src, int dst) { return src == 5 && dst == 6 ? 8 : 1.3; }};
  after.slow_down(1, 2.6);
  after.slow_down(3, 4);
  const ComparisonFacts result = facts(before, after);
  ASSERT_EQ(result.changes.size(), 3U);
  EXPECT_THAT(result.changes[0].hosts, ElementsAre("h5", "h6"));
  EXPECT_THAT(result.changes[1].hosts, ElementsAre("h3"));
  EXPECT_NEAR(result.changes[1].time_ratio, 4, 0.1);
  EXPECT_THAT(result.changes[2].hosts, IsEmpty());
  EXPECT_NEAR(result.changes[2].time_ratio, 1.3, 0.03);
}

TEST_F(CompareLinks, OneNicAWholeHostAndARailAreOneChangeEach) {
  const auto on_rails = [&](bool is_slow) {
    Results all;
    for (int rail = 0; rail < 3; ++rail) {
      HostCaps caps{.hosts = 6, .path = [&](int, int) { return is_slow && rail == 2 ? 1.2 : 1; }};
      if (is_slow) caps.slow_down(0, 3);
      if (is_slow && rail == 1) caps.slow_down(4, 2);
      const Results own = launches_with(caps, 4, 0.01, random);
      all.provenance = own.provenance;
      for (Record record : own.records) {
        record.src = fmt::format("{}:{}", record.src, rail);
        record.dst = fmt::format("{}:{}", record.dst, rail);
        all.records.push_back(record);
      }
    }
    return all;
  };
  const Results baseline = on_rails(false);
  const ComparisonFacts result = comparison_facts(baseline, on_rails(true), 0.05);
  ASSERT_EQ(result.changes.size(), 3U);
  EXPECT_EQ(std::get<change_scope::PairsOfHost>(result.changes[0].scope).host, "h0");
  EXPECT_EQ(std::get<change_scope::PairsOfHost>(result.changes[1].scope).host, "h4:1");
  EXPECT_THAT(result.changes[1].hosts, ElementsAre("h4"));
  EXPECT_EQ(std::get<change_scope::MostPairs>(result.changes[2].scope).rail, "2");
}

TEST_F(CompareLinks, SweepsOfEachPairAreChargedAtTheSizesThatChanged) {
  const auto sweeps = [&](const HostCaps& large) {
    Results all;
    for (const Bytes bytes : {kibibyte, 4 * kibibyte, 16 * kibibyte, mebibyte, 4 * mebibyte}) {
      const Results own = launches_with(bytes < mebibyte ? HostCaps{6} : large, 5, 0.005, random);
      all.provenance = own.provenance;
      for (Record record : own.records) {
        record.bytes = bytes;
        all.records.push_back(record);
      }
    }
    return all;
  };
  HostCaps caps{6};
  caps.slow_down(1, 1.2);
  caps.slow_down(4, 2);
  const Results baseline = sweeps({6});
  const ComparisonFacts result = comparison_facts(baseline, sweeps(caps), 0.05);
  EXPECT_TRUE(names_just_the_slow_hosts(result, caps));
  EXPECT_THAT(result.changes, ::testing::Each(Field(&SweepChange::min_bytes, mebibyte)));
}

// Between three like hosts, and the same after `change`.
std::vector<SetUpDifference> differences_after(const std::function<void(int, Hardware&)>& change) {
  std::array<Results, 2> sides;
  for (Results& side : sides) {
    Provenance& run = side.provenance.emplace_back();
    for (int host = 0; host < 3; ++host) {
      Hardware hardware = BuiltHost({.gpus = 2, .rail_cards = 2}).hardware;
      for (Device& nic : hardware.nics) nic.firmware = "28.39";
      if (&side == &sides[1]) change(host, hardware);
      run.ranks.push_back({.host = host_name(host), .hardware = hardware});
    }
  }
  return differences_between(set_up_of(sides[0]), set_up_of(sides[1]));
}

PciFunction& pci_function_of(Hardware& hardware, const Device& device) {
  return *std::ranges::find(hardware.pci, device.address, &PciFunction::address);
}

TEST(CompareHardware, EachChangeIsListedWithItsHostAndDevice) {
  using Edit = std::function<void(Hardware&)>;
  const std::vector<std::pair<DeviceTrait, Edit>> edits{
      {DeviceTrait::nic_firmware, [](Hardware& own) { own.nics[1].firmware = "28.41"; }},
      {DeviceTrait::port_rate, [](Hardware& own) { own.nics[1].ports[0].rate = "200 Gb/sec"; }},
      {DeviceTrait::port_state,
       [](Hardware& own) { own.nics[1].ports[0] = {.state = "DOWN", .rate = "10 Gb/sec"}; }},
      {DeviceTrait::pcie_link, [](Hardware& own) { pci_function_of(own, own.nics[1]).width = 8; }},
      {DeviceTrait::presence, [](Hardware& own) { own.nics.pop_back(); }},
      {DeviceTrait::presence, [](Hardware& own) { own.gpus[0].is_lost = true; }}};
  for (const auto& [trait, edit] : edits) {
    const auto differences = differences_after([&, &own = edit](int host, Hardware& hardware) {
      if (host == 1) own(hardware);
    });
    ASSERT_EQ(differences.size(), 1U) << static_cast<int>(trait);
    const DeviceDifference& difference = differences[0].of_devices.value();
    EXPECT_EQ(difference.trait, trait);
    EXPECT_THAT(difference.hosts, ElementsAre("h1"));
    EXPECT_EQ(difference.devices.size(), 1U);
  }
  const auto update = differences_after([](int, Hardware& own) {
    for (Device& nic : own.nics) nic.firmware = "28.41";
  });
  ASSERT_EQ(update.size(), 1U);
  EXPECT_TRUE(update[0].of_devices.value().is_everywhere);
}

TEST(CompareHardware, AnIdleGpuAndWhatCouldNotBeReadAreNoChange) {
  EXPECT_THAT(differences_after([](int host, Hardware& own) {
                pci_function_of(own, own.gpus[0]).speed_GTps = 2.5;
                own.nics[0].ports[0].rate.clear();
                own.nics.push_back({.name = "veth1", .is_virtual = true});
                if (host == 2) own = {};
              }),
              IsEmpty());
}

}  // namespace
}  // namespace commgauge::testing
