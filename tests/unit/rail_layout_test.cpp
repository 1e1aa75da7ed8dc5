#include <fmt/ranges.h>

#include <set>

#include "analysis/diagnose/assess.hpp"
#include "analysis/diagnose/inspect/inspection.hpp"
#include "support/checked.hpp"
#include "support/facts.hpp"
#include "support/host_builds.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

using Pcie = HostBuild::Pcie;
using RailNames = std::vector<std::string>;

Verdict verdict_on(const BuiltHost& host, const InspectOptions& options = {}) {
  return assess_host("h", host.hardware, options).decisions.verdict;
}

RailNames surely_blamed(const Assessment& assessment) {
  RailNames devices;
  for (const Fault& fault : assessment.faults) {
    if (!fault.alternative && !fault.device.empty()) devices.push_back(fault.device);
  }
  return devices;
}

BuiltHost with_dead_rails(const HostBuild& build, const std::vector<std::size_t>& dead) {
  BuiltHost host(build);
  for (const std::size_t i : dead) host.kill(host.rails.at(i));
  return host;
}

// Its storage cards are of the rails' own make.
HostBuild with_like_storage(Pcie pcie, std::size_t cards, int Gbps) {
  return {.pcie = pcie, .storage = std::vector(cards, CardBuild{"single", "InfiniBand", {Gbps}})};
}

TEST(RailLayout, StoragePortsDoNotPassForAllTheRails) {
  for (const Pcie pcie : {Pcie::switch_per_gpu, Pcie::root_bus, Pcie::root_ports}) {
    const BuiltHost host =
        with_dead_rails(with_like_storage(pcie, 2, 100), {0, 1, 2, 3, 4, 5, 6, 7});
    EXPECT_EQ(verdict_on(host), pcie == Pcie::switch_per_gpu ? Verdict::fail : Verdict::unknown);
    EXPECT_NE(verdict_on(host, {.nics = 2}), Verdict::pass);
    EXPECT_EQ(verdict_on(host, {.nics = 8}), Verdict::fail);
  }
}

TEST(RailLayout, StorageOfTheSameRateDoesNotStandIn) {
  const InspectOptions options{.gpus = 8, .nics = 8, .expected_GBps = 50};
  const BuiltHost apart = with_dead_rails(with_like_storage(Pcie::root_bus, 2, 400), {3});
  EXPECT_THAT(surely_blamed(assess_host("h", apart.hardware, options)), ElementsAre("mlx5_3"));

  const BuiltHost alike = with_dead_rails(with_like_storage(Pcie::root_ports, 2, 400), {3});
  const Assessment assessment = assess_host("h", alike.hardware, options);
  EXPECT_EQ(assessment.decisions.verdict, Verdict::unknown);
  EXPECT_THAT(the_only<reason::RailsUnclear>(assessment).question.ports, Contains("mlx5_3"));
}

TEST(RailLayout, SlowerStorageDoesNotStandIn) {
  const BuiltHost host = with_dead_rails(with_like_storage(Pcie::root_bus, 3, 100), {1, 3, 5});
  EXPECT_THAT(surely_blamed(assess_host("h", host.hardware, {.nics = 8})),
              ElementsAre("mlx5_1", "mlx5_3", "mlx5_5"));
  EXPECT_EQ(verdict_on(with_dead_rails(with_like_storage(Pcie::root_ports, 3, 100), {1, 3, 5}),
                       {.nics = 8}),
            Verdict::fail);
}

TEST(RailLayout, ALostLinkOnACardThatCouldBeTheRailIsNoPass) {
  BuiltHost host({.gpus = 0,
                  .rail = {"RoCE", "Ethernet", {400}},
                  .rail_cards = 1,
                  .storage = {{"storage", "InfiniBand", {200}}}});
  host.kill("mlx5_0", true);
  EXPECT_EQ(verdict_on(host), Verdict::unknown);
  EXPECT_EQ(verdict_on(host, {.nics = 1}), Verdict::unknown);
}

std::map<std::string, HostBuild> well_known_builds() {
  const CardBuild hdr{"single", "InfiniBand", {200}};
  const CardBuild storage{"dual", "InfiniBand", {400, 0}};
  const CardBuild front_end{"front end", "Ethernet", {200, 200}};
  const CardBuild unused{"dual", "Ethernet", {0, 0}};
  return {{"DGX A100",
           {.pcie = Pcie::switch_per_pair,
            .rail = hdr,
            .storage = {{"dual", "InfiniBand", {200, 0}}, unused}}},
          {"DGX H100", {.storage = {storage, storage}}},
          {"storage on the GPUs' switches",
           {.storage = {storage, unused}, .is_storage_beside_gpus = true}},
          {"a rail for two GPUs",
           {.pcie = Pcie::switch_per_pair, .rail_cards = 4, .storage = {storage}}},
          {"a rail on every second switch", {.rail_cards = 4, .storage = {storage, unused}}},
          {"second ports without a cable", {.rail = storage, .storage = {front_end}}},
          {"two planes", {.rail = {"dual", "Ethernet", {200, 200}}, .storage = {unused}}},
          {"BlueField", {.rail = {"SuperNIC", "Ethernet", {400}}, .storage = {front_end}}},
          {"GB200",
           {.gpus = 4, .pcie = Pcie::root_ports, .rail_cards = 4, .storage = {front_end, unused}}},
          {"Azure NDv5",
           {.pcie = Pcie::root_bus,
            .storage = {{"an", "Ethernet", {100}}},
            .is_storage_beside_gpus = true}},
          {"AWS p4d", {.pcie = Pcie::root_bus, .rail = {"", "Unknown", {100}}, .rail_cards = 4}},
          {"AWS p5", {.rail = {"", "Unknown", {100}}, .rail_cards = 32}},
          {"one NIC", {.pcie = Pcie::root_ports, .rail_cards = 1}},
          {"no GPUs",
           {.gpus = 0,
            .rail = storage,
            .rail_cards = 1,
            .storage = {{"board", "Ethernet", {25, 0}, 8}}}}};
}

TEST(RailLayout, WellKnownBuildsPassWithNoFlagsUntilARailDies) {
  for (const auto& [name, build] : well_known_builds()) {
    SCOPED_TRACE(name);
    const BuiltHost healthy(build);
    const InspectOptions counted{.nics = static_cast<int>(healthy.rails.size())};
    EXPECT_EQ(verdict_on(healthy), Verdict::pass);
    EXPECT_EQ(verdict_on(healthy, counted), Verdict::pass);
    for (std::size_t i = 0; i < healthy.rails.size(); ++i) {
      const BuiltHost host = with_dead_rails(build, {i});
      EXPECT_NE(verdict_on(host), Verdict::pass);
      EXPECT_NE(verdict_on(host, counted), Verdict::pass);
      if (std::cmp_less(healthy.rails.size(), std::max(build.gpus, 2))) continue;
      EXPECT_THAT(surely_blamed(assess_host("h", host.hardware)), ElementsAre(host.rails[i]));
    }
  }
}

std::string describe_build(const HostBuild& build, const RailNames& dead) {
  std::string text = fmt::format(
      "{} GPUs, PCIe {}, {} cards of {} {}{}; dead {}; storage{}", build.gpus,
      static_cast<int>(build.pcie), build.rail_cards, build.rail.link_layer, build.rail.Gbps,
      build.has_spares ? " and spares" : "", dead, build.is_storage_beside_gpus ? " beside" : "");
  for (const CardBuild& card : build.storage)
    text += fmt::format(" {} {} {}", card.board, card.link_layer, card.Gbps);
  return text;
}

// The two limits that docs/reference/inspecting.md states. In each, a host is the same as another
// bit for bit, and only one of them is healthy.

// Every card that lost a rail before the host started has its other port up.
bool looks_like_uncabled_second_ports(const BuiltHost& host, const RailNames& dead) {
  const std::vector<Device>& nics = host.hardware.nics;
  return std::ranges::all_of(dead, [&](const std::string& name) {
    const Device& own = *std::ranges::find(nics, name, &Device::name);
    return own.ports[0].errors->empty() && std::ranges::any_of(nics, [&](const Device& other) {
             return other.address.starts_with(own.address.substr(0, own.address.rfind('.'))) &&
                    other.ports[0].state == "ACTIVE";
           });
  });
}

// Four cards of one make, of which some are for storage and cabled like the rails.
bool looks_like_four_rails(const HostBuild& build) {
  const auto alike = std::ranges::count(build.storage, build.rail.board, &CardBuild::board);
  return alike > 0 && alike + build.rail_cards * (build.has_spares ? 2 : 1) == 4 &&
         std::ranges::any_of(build.storage, [&](const CardBuild& card) {
           return std::ranges::count(card.Gbps, build.rail.Gbps[0]) > 0;
         });
}

TEST(RailLayout, NoDeadRailPassesAndNoHealthyHostFails) {
  std::mt19937 random(7);
  std::map<std::string, std::array<int, 3>> verdicts;
  for (int round = 0; round < 400; ++round) {
    const HostBuild build = random_build(random);
    const BuiltHost healthy(build);
    const auto rails = static_cast<int>(healthy.rails.size());
    const std::map<std::string, InspectOptions> flags{
        {"no flags", {}},
        {"--nics", {.nics = rails}},
        {"--nics --expect", {.nics = rails, .expected_GBps = build.rail.Gbps[0] / 8.0}},
        {"--expect", {.expected_GBps = build.rail.Gbps[0] / 8.0}},
        {"--rails", {.rails = healthy.rails}}};
    for (const int deaths :
         std::set{0, 1, 1 + static_cast<int>(random() % healthy.rails.size()), rails}) {
      BuiltHost host = healthy;
      RailNames dead;
      std::ranges::sample(host.rails, std::back_inserter(dead), deaths, random);
      const bool was_up = random() % 3 == 0;
      for (const std::string& name : dead) host.kill(name, was_up);
      for (const auto& [name, options] : flags) {
        const Assessment assessment = assess_host("h", host.hardware, options);
        const Verdict verdict = assessment.decisions.verdict;
        const auto what = [&, flag = name] {
          return fmt::format("{}: {}{}", flag, describe_build(build, dead),
                             was_up ? ", were up" : "");
        };
        ++verdicts[(dead.empty() ? "healthy, " : "faulty, ") + name].at(
            static_cast<std::size_t>(verdict));
        if (verdict == Verdict::fail && options.rails.empty() && !options.nics &&
            looks_like_four_rails(build))
          continue;
        EXPECT_THAT(surely_blamed(assessment), ::testing::IsSubsetOf(dead)) << "BLAMED " << what();
        if (!options.rails.empty()) {
          EXPECT_EQ(verdict, dead.empty() ? Verdict::pass : Verdict::fail) << "NAMED " << what();
          EXPECT_EQ(surely_blamed(assessment).size(), dead.size()) << what();
        } else if (dead.empty()) {
          EXPECT_NE(verdict, Verdict::fail) << "FAILED " << what();
        } else if (verdict == Verdict::pass) {
          EXPECT_TRUE(looks_like_uncabled_second_ports(host, dead)) << "PASSED " << what();
        }
      }
    }
  }
  for (const auto& [name, counts] : verdicts)
    RecordProperty(name,
                   fmt::format("{} pass, {} fail, {} unknown", counts[0], counts[1], counts[2]));
  // Giving up is safe, but of no use.
  EXPECT_GT(verdicts["healthy, no flags"][0], verdicts["healthy, no flags"][2]);
  EXPECT_GT(verdicts["faulty, --nics"][1], 2 * verdicts["faulty, --nics"][2]);
}

// A run of `check` whose traffic shows nothing wrong.
Decisions check_of(const std::vector<BuiltHost>& hosts, const Facts& settings = {}) {
  std::mt19937 random(1);
  Results results = healthy_check(static_cast<int>(hosts.size()), 0.005, random);
  for (std::size_t i = 0; i < hosts.size(); ++i)
    results.provenance[0].ranks[i].hardware = hosts[i].hardware;
  results.provenance[0].settings = settings;
  return assess(results).decisions;
}

TEST(RailLayout, InCheckAPortThatIsDownOnEveryHostIsSpare) {
  for (const HostBuild& build :
       {HostBuild{.rail_cards = 4, .has_spares = true},
        HostBuild{.storage = {{"single", "InfiniBand", {0}}}, .is_storage_beside_gpus = true}}) {
    std::vector hosts(4, BuiltHost(build));
    EXPECT_EQ(verdict_on(hosts[0]), Verdict::unknown);
    EXPECT_EQ(check_of(hosts).verdict, Verdict::pass);
    hosts[2].kill(hosts[2].rails[1]);
    EXPECT_THAT(check_of(hosts).excluded, ElementsAre("h2"));
  }
}

TEST(RailLayout, InCheckOneHostWithAllItsRailsShowsThatTheRestLackSome) {
  std::vector hosts(4, with_dead_rails({}, {1, 3, 5, 7}));
  hosts[0] = BuiltHost({});
  const Decisions decisions = check_of(hosts);
  EXPECT_NE(decisions.verdict, Verdict::pass);
  EXPECT_THAT(decisions.cleared, ElementsAre("h0"));
}

TEST(RailLayout, InCheckAClusterWithoutItsRailsDoesNotPass) {
  for (const Pcie pcie : {Pcie::switch_per_gpu, Pcie::root_bus, Pcie::root_ports}) {
    const HostBuild build = with_like_storage(pcie, 2, 400);
    std::vector hosts(4, with_dead_rails(build, {0, 1, 2, 3, 4, 5, 6, 7}));
    EXPECT_THAT(check_of(hosts).cleared, IsEmpty());
    EXPECT_THAT(check_of(hosts, {{"NCCL_IB_HCA", "mlx5"}}).cleared, IsEmpty());
    EXPECT_THAT(check_of(hosts, {{"NCCL_IB_HCA", "=mlx5_0,mlx5_8"}}).cleared, IsEmpty());
    EXPECT_EQ(check_of(hosts, {{"NCCL_IB_HCA", "=mlx5_8:1,mlx5_9"}}).verdict, Verdict::pass);
    std::fill(hosts.begin() + 1, hosts.end(), BuiltHost(build));
    EXPECT_THAT(check_of(hosts).excluded, ElementsAre("h0"));
  }
}

}  // namespace
}  // namespace commgauge::testing
