// The diagnosis of GPU hosts: NVLink inside them and in a rack, and their rails.
#include "commgauge/comparison.hpp"
#include "support/facts.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

// What `check` measures of hosts with several GPUs each, with 1% of noise.
struct NvlinkCluster {
  int hosts = 6;
  int gpus = 4;
  int rack_hosts = 1;
  std::function<double(int host, int gpu)> share = [](int, int) { return 1; };
  std::function<double(int host, int gpu)> nic_share = [](int, int) { return 1; };
  std::function<const char*(int host)> model = [](int) { return "B200"; };
  // As in a file whose pairs between hosts took whichever way NCCL chose.
  bool mixes_the_ways = false;

  [[nodiscard]] Assessment assessed(unsigned seed = 1) const { return assess(measured(seed)); }

  [[nodiscard]] Results measured(unsigned seed = 1) const {
    std::mt19937 random(seed);
    std::normal_distribution<double> noise(1, 0.01);
    Results results{{run()}};
    const auto add = [&](int from, int to, double GBps, std::string_view test) {
      const auto name = [&](int rank) { return fmt::format("h{}:{}", rank / gpus, rank % gpus); };
      Record& record =
          results.records.emplace_back(link_record(name(from), name(to), GBps * noise(random)));
      record.backend = BackendKind::nccl;
      record.memory = MemoryKind::cuda;
      record.method = RecordMethod{.test = test, .concurrent = hosts};
    };
    for (int from = 0; from < hosts * gpus; ++from) {
      for (int to = 0; to < hosts * gpus; ++to) {
        const double nvlink_GBps =
            680 * std::min(share(from / gpus, from % gpus), share(to / gpus, to % gpus));
        if (from != to && from / gpus == to / gpus) add(from, to, nvlink_GBps, "");
        if (from == to || from % gpus != to % gpus) continue;
        const bool share_a_rack = from / gpus / rack_hosts == to / gpus / rack_hosts;
        if (share_a_rack) add(from, to, nvlink_GBps, mixes_the_ways ? "" : nvlink_domain_test);
        const double nic_GBps =
            47 * std::min(nic_share(from / gpus, from % gpus), nic_share(to / gpus, to % gpus));
        if (!share_a_rack || !mixes_the_ways) add(from, to, nic_GBps, "");
      }
    }
    return results;
  }

 private:
  [[nodiscard]] Provenance run() const {
    Provenance run{.state = RunState::complete};
    for (int host = 0; host < hosts; ++host) {
      run.hosts.push_back(host_name(host));
      for (int gpu = 0; gpu < gpus; ++gpu) {
        Route route{BackendKind::nccl, MemoryKind::cuda, "IB", {fmt::format("mlx5_{}", gpu)}};
        if (rack_hosts > 1) route.local = {"P2P/MNNVL"};
        if (rack_hosts > 1 && !mixes_the_ways) route.nvlink_domain = host_name(host / rack_hosts);
        run.ranks.push_back({.host = host_name(host),
                             .local_rank = gpu,
                             .gpu = GpuInfo{model(host), fmt::format("{}-{}", host, gpu)},
                             .routes = {route}});
      }
    }
    return run;
  }
};

TEST(Nvlink, HealthyHostsAndRacksOfAnySizePass) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const NvlinkCluster cluster{.hosts = 3 + static_cast<int>(seed % 8),
                                .rack_hosts = 1 + static_cast<int>(seed % 5)};
    const Assessment assessment = cluster.assessed(seed);
    EXPECT_EQ(assessment.decisions.verdict, Verdict::pass) << seed;
    EXPECT_THAT(assessment.switches, IsEmpty()) << seed;
  }
}

TEST(Nvlink, AGpuWithHalfItsLinksIsOneFindingInARackOfAnySize) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const NvlinkCluster cluster{
        .hosts = 3 + static_cast<int>(seed % 8),
        .rack_hosts = 1 + static_cast<int>(seed % 5),
        .share = [](int host, int gpu) { return host == 1 && gpu == 2 ? 0.5 : 1; }};
    EXPECT_THAT(keys_of(cluster.assessed(seed)), ElementsAre("host h1:2 both slow")) << seed;
  }
}

TEST(Nvlink, HostsThatAreSlowAllOverAreNamedThoughTheyAreHalf) {
  for (const int slow : {1, 3}) {
    const NvlinkCluster cluster{.share = [=](int host, int) { return host < slow ? 0.5 : 1; }};
    EXPECT_EQ(cluster.assessed().decisions.excluded,
              (slow == 1 ? Names{"h0"} : Names{"h0", "h1", "h2"}));
  }
}

TEST(Nvlink, AHostWithAnOlderGpuIsHeldAgainstItself) {
  NvlinkCluster cluster{.share = [](int host, int) { return host == 0 ? 0.3 : 1; },
                        .model = [](int host) { return host == 0 ? "A100" : "B200"; }};
  EXPECT_THAT(keys_of(cluster.assessed()), IsEmpty());
  cluster.share = [](int host, int gpu) { return host > 0 ? 1 : gpu == 3 ? 0.15 : 0.3; };
  EXPECT_THAT(keys_of(cluster.assessed()), ElementsAre("host h0:3 both slow"));
}

TEST(Nvlink, ARackThatIsSlowAllOverDrainsNoHost) {
  const NvlinkCluster cluster{.rack_hosts = 3,
                              .share = [](int host, int) { return host < 3 ? 0.5 : 1; }};
  const Assessment assessment = cluster.assessed();
  EXPECT_THAT(keys_of(assessment), ElementsAre("group h0,h1,h2 both slow"));
  EXPECT_TRUE(shows<pattern::SlowNvlinkDomain>(assessment));
  EXPECT_THAT(assessment.decisions.excluded, IsEmpty());
  EXPECT_THAT(assessment.decisions.cleared, ElementsAre("h3", "h4", "h5"));
}

TEST(Nvlink, AHostAloneInItsRackIsNotBlamedWhereTheWaysAreMixed) {
  const Assessment assessment = NvlinkCluster{.rack_hosts = 5, .mixes_the_ways = true}.assessed();
  EXPECT_THAT(keys_of(assessment), IsEmpty());
  EXPECT_EQ(assessment.decisions.verdict, Verdict::unknown);
}

TEST(Nvlink, OneBadHostOrGpuIsNotTakenForItsRackOrItsNeighbour) {
  for (const int gpus : {2, 4}) {
    for (const int bad_gpus : {1, gpus}) {
      const NvlinkCluster cluster{.gpus = gpus, .rack_hosts = 2, .share = [=](int host, int gpu) {
                                    return host == 2 && gpu < bad_gpus ? 0.5 : 1;
                                  }};
      const Assessment assessment = cluster.assessed();
      EXPECT_THAT(assessment.decisions.excluded, ElementsAre("h2")) << gpus << bad_gpus;
      EXPECT_THAT(assessment.decisions.uncleared, IsEmpty()) << gpus << bad_gpus;
    }
  }
}

TEST(Nvlink, TheSameWeakGpuOnEveryHostIsFoundHoweverManyHostsThereAre) {
  for (int hosts = 1; hosts < 8; ++hosts) {
    const NvlinkCluster cluster{.hosts = hosts,
                                .share = [](int, int gpu) { return gpu == 1 ? 0.5 : 1; }};
    const Assessment assessment = cluster.assessed();
    EXPECT_EQ(assessment.decisions.verdict, Verdict::fail) << hosts;
    for (const Fault& fault : assessment.faults)
      EXPECT_THAT(fault.endpoints, ::testing::Each(::testing::EndsWith(":1"))) << hosts;
  }
}

TEST(Nvlink, AnotherFaultOnOneHostDoesNotHideTheWeakGpuOfTheOthers) {
  const NvlinkCluster cluster{.hosts = 6, .share = [](int host, int gpu) {
                                return host == 0 ? 0.25 : gpu == 1 ? 0.5 : 1;
                              }};
  const Assessment assessment = cluster.assessed();
  EXPECT_THAT(assessment.decisions.cleared, IsEmpty());
  Hosts named;
  for (const Fault& fault : assessment.faults) named.insert(fault.hosts.begin(), fault.hosts.end());
  EXPECT_EQ(named.size(), 6U);
}

TEST(GpuRails, TwoSoundNicsOnARailShowThatTheOthersAreSlow) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const int hosts = 4 + static_cast<int>(seed % 2);
    const double share = 0.5 + 0.012 * seed;
    const NvlinkCluster cluster{
        .hosts = hosts,
        .gpus = 2 + static_cast<int>(seed % 3),
        .nic_share = [=](int host, int gpu) { return gpu == 1 && host < hosts - 2 ? share : 1; }};
    const Assessment assessment = cluster.assessed(seed);
    Names named;
    for (const Fault& fault : assessment.faults)
      std::ranges::copy(fault.endpoints, std::back_inserter(named));
    std::ranges::sort(named);
    EXPECT_EQ(named, (hosts == 4 ? Names{"h0:1", "h1:1"} : Names{"h0:1", "h1:1", "h2:1"})) << seed;
  }
}

TEST(GpuRails, ARailThatLacksAFifthIsAFindingThatDrainsNoHost) {
  for (int hosts = 2; hosts < 8; ++hosts) {
    const NvlinkCluster cluster{.hosts = hosts,
                                .nic_share = [](int, int gpu) { return gpu == 1 ? 0.8 : 1; }};
    const Assessment assessment = cluster.assessed();
    ASSERT_EQ(assessment.faults.size(), 1U) << hosts;
    EXPECT_NE(assessment.faults[0].action, Action::drain) << hosts;
  }
}

TEST(GpuRails, ADeadRailOfTwoHostsClearsNeither) {
  Results results = NvlinkCluster{.hosts = 2}.measured();
  for (Record& record : results.records) {
    if (record.src.rail() != record.dst.rail() || !record.src.view().ends_with(":1")) continue;
    record.status = Status::timeout;
    record.time_us.reset();
  }
  const Assessment assessment = assess(results);
  EXPECT_THAT(keys_of(assessment), ElementsAre("pair h0:1,h1:1 both unreachable"));
  EXPECT_THAT(assessment.decisions.cleared, IsEmpty());
}

TEST(GpuRails, RunsOfManyGpuHostsCanBeCompared) {
  for (const int rack_hosts : {1, 3}) {
    NvlinkCluster cluster{.rack_hosts = rack_hosts};
    const Results before = cluster.measured();
    EXPECT_THAT(compare(before, before).changes, IsEmpty());
    cluster.share = [](int host, int gpu) { return host == 1 && gpu == 2 ? 0.5 : 1; };
    EXPECT_NE(compare(before, cluster.measured(2)).verdict, Trend::same);
  }
}

}  // namespace
}  // namespace commgauge::testing
