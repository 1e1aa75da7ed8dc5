#include <random>

#include "commgauge/diagnosis.hpp"
#include "formats/json/host_text.hpp"
#include "host/hardware.hpp"
#include "support/checked.hpp"
#include "support/gpu_host.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

const InspectOptions as_built{.gpus = 8, .nics = 8, .expected_GBps = 25};

// With and without PCIe switches.
class Inspect : public ::testing::TestWithParam<bool> {
 protected:
  Diagnosis judge(const InspectOptions& options = {}) {
    Hardware hardware = read_hardware(host.sysfs());
    hardware.locked_memory_limit = limit;
    hardware.kernel = "5.15.0";
    return inspect("h", hardware, options);
  }

  std::vector<std::string> faults(const InspectOptions& options = {}) {
    std::vector<std::string> lines;
    for (const Finding& finding : judge(options).findings) {
      EXPECT_EQ(finding.symptom, Symptom::hardware);
      EXPECT_THAT(finding.next_step, Not(IsEmpty()));
      lines.push_back(finding.device + ": " + finding.summary);
    }
    return lines;
  }

  // Whether or not the user says what the host should have.
  void expect_only(const std::string& fault) {
    for (const InspectOptions& options : {InspectOptions{}, as_built, InspectOptions{.nics = 8},
                                          InspectOptions{.expected_GBps = 25}})
      EXPECT_THAT(faults(options), ElementsAre(fault)) << options.nics.value_or(0);
  }

  void expect_only_warning(const std::string& text) {
    const Diagnosis diagnosis = judge(as_built);
    EXPECT_EQ(diagnosis.verdict, Verdict::pass);
    EXPECT_THAT(diagnosis.warnings, ElementsAre(HasSubstr(text)));
  }

  void expect_quiet(const InspectOptions& options = as_built) {
    const Diagnosis diagnosis = judge(options);
    EXPECT_THAT(faults(options), IsEmpty());
    EXPECT_EQ(diagnosis.verdict, Verdict::pass);
    EXPECT_THAT(diagnosis.warnings, IsEmpty());
  }

  Folder folder;
  GpuHost host{folder, "sys", 8, GetParam()};
  std::optional<Bytes> limit;
};
INSTANTIATE_TEST_SUITE_P(Layouts, Inspect, ::testing::Bool());

using InspectSwitched = Inspect;
INSTANTIATE_TEST_SUITE_P(Layouts, InspectSwitched, ::testing::Values(false));

TEST_P(Inspect, IsQuietAboutWhatIsNormal) {
  for (const InspectOptions& options : {InspectOptions{}, as_built, InspectOptions{.nics = 9},
                                        InspectOptions{.expected_GBps = 12.5}})
    expect_quiet(options);
}

TEST_P(Inspect, NamesAPortThatIsDown) {
  host.take_down(3);
  expect_only("mlx5_3: mlx5_3 is down");
  EXPECT_THAT(faults({.nics = 7, .expected_GBps = 25}), IsEmpty());
}

TEST_P(Inspect, NamesASlowPortAndNotThoseForStorage) {
  host.set(GpuHost::port(7) + "/rate", "100 Gb/sec (2X HDR)");
  expect_only("mlx5_7: mlx5_7 runs at 100 Gb/s of 200 Gb/s");
}

TEST_P(Inspect, NamesAPortWithoutASubnetManager) {
  host.set(GpuHost::port(0) + "/state", "2: INIT");
  expect_only("mlx5_0: mlx5_0 is not active");
}

TEST_P(Inspect, NamesARailOnAnotherLinkLayer) {
  host.set(GpuHost::port(2) + "/link_layer", "Ethernet");
  host.remove(GpuHost::rdma(8));
  host.remove(GpuHost::rdma(9));
  for (const char* card : {"ffff:e1:00.0", "ffff:e1:00.1"})
    host.unplug(std::string("bus/pci/devices/") + card);
  expect_only("mlx5_2: mlx5_2 is set to Ethernet");
}

TEST_P(Inspect, NamesALinkOnceThoughBothEndsShowIt) {
  host.train(host.nic(3), "width", "8");
  expect_only("mlx5_3: mlx5_3 has trained at x8 of x16");
  host.train(host.nic(3), "speed", "8.0 GT/s PCIe");
  expect_only("mlx5_3: mlx5_3 has trained at x8 of x16 and 8 of 32 GT/s");
}

TEST_P(Inspect, AnIdleGpuKeepsItsWidth) {
  host.train(host.gpu(5), "width", "4");
  expect_only("ffff:05:00.0: GPU ffff:05:00.0 has trained at x4 of x16");
}

TEST_P(Inspect, NamesDevicesThatAreGone) {
  host.remove(GpuHost::rdma(4));
  expect_only("ffff:14:00.0: NIC ffff:14:00.0 has no RDMA device");
  host.unplug(host.gpu(1));
  EXPECT_THAT(faults(as_built),
              ElementsAre(": 7 of 8 GPUs are on the PCI bus", HasSubstr("ffff:14")));
}

TEST_P(Inspect, NamesEachOfSeveralFaults) {
  host.take_down(0);
  host.set(GpuHost::port(5) + "/rate", "50 Gb/sec (1X HDR)");
  host.train(host.nic(6), "width", "2");
  host.remove("class/infiniband_verbs/uverbs2");
  folder.write("sys/" + host.gpu(7) + "/config", std::string(64, '\xff'));
  for (const InspectOptions& options : {InspectOptions{}, as_built}) {
    EXPECT_THAT(
        faults(options),
        UnorderedElementsAre(HasSubstr("mlx5_0 is down"), HasSubstr("mlx5_5 runs at 50"),
                             HasSubstr("mlx5_6 has trained"), HasSubstr("mlx5_2 cannot be opened"),
                             HasSubstr("ffff:07:00.0 has fallen off")));
  }
}

TEST_P(Inspect, AHostThatIsSlowAllOverFailsAgainstAnExpectation) {
  EXPECT_THAT(faults({.nics = 8, .expected_GBps = 50}),
              AllOf(::testing::SizeIs(8), Each(HasSubstr("runs at 200 Gb/s of 400 Gb/s"))));
}

TEST_P(Inspect, HalfThePortsMayBeUncabledOrDead) {
  for (const int i : {1, 3, 5, 7}) host.take_down(i);
  EXPECT_EQ(judge().verdict, Verdict::unknown);
  EXPECT_THAT(judge().unknowns, ElementsAre(AllOf(HasSubstr("mlx5_1, mlx5_3, mlx5_5, mlx5_7"),
                                                  HasSubstr("--nics 4"))));
  expect_quiet({.nics = 4});
  expect_quiet({.rails = {"mlx5_0", "mlx5_2:1", "ffff:14:00.0", "mlx5_6"}});
  EXPECT_EQ(faults(as_built).size(), 4);
}

TEST_P(Inspect, WhatCannotBeReadIsNeverHealthy) {
  host.remove(GpuHost::port(1) + "/state");
  host.remove(host.nic(2) + "/max_link_width");
  host.remove(GpuHost::port(3) + "/counters");
  host.remove(GpuHost::port(3) + "/hw_counters");
  EXPECT_THAT(covered_as(CoverageStatus::absent, judge().coverage),
              AllOf(HasSubstr("ports: Not checked for mlx5_1."),
                    HasSubstr("links: Not checked for mlx5_2."),
                    HasSubstr("counters: Not checked for mlx5_3.")));
  EXPECT_THAT(faults(as_built), IsEmpty());
  EXPECT_EQ(judge(as_built).verdict, Verdict::unknown);
  EXPECT_EQ(inspect("h", read_hardware(folder / "nothing")).verdict, Verdict::unknown);
}

TEST_P(Inspect, StoragePortsAreNotBlamedWhenEveryRailIsDown) {
  for (int i = 0; i < 8; ++i) host.take_down(i);
  for (const int i : {8, 9}) host.set(GpuHost::rdma(i) + "/hca_type", "MT4125");
  EXPECT_THAT(faults(as_built),
              AllOf(::testing::SizeIs(8), Each(ContainsRegex("mlx5_[0-7] is down"))));
  host.take_down(8);
  EXPECT_EQ(judge().verdict, Verdict::unknown);
  expect_quiet({.nics = 0});
  host.set(GpuHost::port(2) + "/counters/link_downed", "1");
  EXPECT_THAT(faults(), ElementsAre("mlx5_2: mlx5_2 is down"));
}

TEST_P(Inspect, NamesSeveralSlowRails) {
  for (const int i : {1, 3, 5}) host.set(GpuHost::port(i) + "/rate", "100 Gb/sec (2X HDR)");
  EXPECT_THAT(faults(), AllOf(::testing::SizeIs(3), Each(ContainsRegex("mlx5_[135] runs at 100"))));
}

TEST_P(Inspect, ARailThatWasReplacedByAnotherMakeIsStillARail) {
  host.set(GpuHost::rdma(3) + "/board_id", "DEL0000000036");
  expect_quiet({});
  expect_quiet();
  host.take_down(3);
  EXPECT_NE(judge().verdict, Verdict::pass);
  EXPECT_THAT(faults(as_built), ElementsAre("mlx5_3: mlx5_3 is down"));
}

TEST_P(Inspect, StorageDoesNotStandInForACardThatIsGone) {
  host.set(GpuHost::port(8) + "/rate", "200 Gb/sec (4X HDR)");
  host.remove(GpuHost::rdma(4));
  host.unplug(host.nic(4));
  for (const InspectOptions& options : {InspectOptions{}, as_built})
    EXPECT_NE(judge(options).verdict, Verdict::pass);
  EXPECT_THAT(faults({.rails = {"mlx5_3", "mlx5_4"}}), ElementsAre(HasSubstr("mlx5_4")));
}

TEST_P(Inspect, AContainerMayBeGivenSomeOfTheRails) {
  const auto hide = [&](int i) {
    host.remove(GpuHost::rdma(i));
    std::filesystem::create_symlink("mlx5_core", host.sysfs() + '/' + host.nic(i) + "/driver");
  };
  for (const int i : {6, 7}) hide(i);
  EXPECT_EQ(judge().verdict, Verdict::unknown);
  EXPECT_EQ(judge({.nics = 6}).verdict, Verdict::pass);
  EXPECT_EQ(faults(as_built).size(), 2);
  for (const int i : {2, 3, 4, 5}) hide(i);
  EXPECT_EQ(judge().verdict, Verdict::pass);
  for (const int i : {0, 1}) hide(i);
  EXPECT_EQ(judge().verdict, Verdict::unknown);
}

TEST_P(Inspect, AGpuOfAnotherModelIsJudgedToo) {
  host.set(host.gpu(3) + "/device", "0x2331");
  expect_only_warning("Only 7 of the 8 GPUs");
  host.train(host.gpu(3), "width", "4");
  EXPECT_THAT(faults(as_built), ElementsAre(HasSubstr("ffff:03:00.0 has trained at x4")));
}

TEST_P(Inspect, AnUnreadLinkLayerIsNoFault) {
  host.remove(GpuHost::port(3) + "/link_layer");
  EXPECT_THAT(faults(as_built), IsEmpty());
}

TEST_P(InspectSwitched, ADeadSwitchIsOneFinding) {
  for (const std::string& device : {host.gpu(2), host.gpu(3), host.nic(2), host.nic(3)})
    folder.write("sys/" + device + "/config", std::string(64, '\xff'));
  expect_only("ffff:31:00.0: PCIe switch ffff:31:00.0 has fallen off the bus");
}

TEST_P(InspectSwitched, NamesANicThatLeftTheBus) {
  host.remove(GpuHost::rdma(4));
  host.unplug(host.nic(4));
  expect_only("ffff:32:00.0: A NIC is missing beside GPU ffff:04:00.0, ffff:05:00.0");
}

TEST_P(InspectSwitched, NamesASwitchOnceForAllBehindIt) {
  host.train(GpuHost::gpu_switch(2), "speed", "16.0 GT/s PCIe");
  expect_only("ffff:31:00.0: PCIe switch ffff:31:00.0 has trained at 16 of 32 GT/s");
  EXPECT_THAT(judge().findings.at(0).evidence, HasSubstr("mlx5_2, mlx5_3, GPU ffff:02:00.0"));
}

TEST_P(InspectSwitched, ASlowerSlotIsAFaultOnlyIfItCannotCarryTheRate) {
  const auto limit_slot = [&](const std::string& what, const std::string& value) {
    host.train(host.nic(1), what, value);
    host.set(fmt::format("{}/../max_link_{}", host.nic(1), what), value);
  };
  limit_slot("speed", "16.0 GT/s PCIe");
  expect_quiet();
  limit_slot("width", "8");
  EXPECT_THAT(judge().warnings, ElementsAre(HasSubstr("carries 126 Gb/s, but mlx5_1 behind it")));
  EXPECT_THAT(faults(as_built), ElementsAre(HasSubstr("mlx5_1 is behind a PCIe link that cannot")));
}

TEST_P(InspectSwitched, AcsIsAWarningBetweenGpuAndNicOnBareMetal) {
  host.set_acs("devices/pciffff:e0/ffff:e0:01.0", true);
  expect_quiet();
  host.set_acs(host.gpu(2) + "/..", true);
  expect_only_warning("ACS is on at ffff:41:00.0");
  folder.write("sys/" + host.gpu(2) + "/../config", std::string(64, '\0'));
  expect_quiet();
  EXPECT_THAT(covered_as(CoverageStatus::absent, judge().coverage), HasSubstr("Only root"));
  host.set_acs(host.gpu(2) + "/..", true);
  host.set("class/dmi/id/sys_vendor", "QEMU");
  expect_quiet();
}

TEST_P(InspectSwitched, TheRestAreWarnings) {
  limit = 64 * kibibyte;
  expect_only_warning("Locked memory is limited to 64 KiB");
  limit.reset();
  host.remove("module/nvidia_peermem");
  expect_only_warning("modprobe nvidia_peermem");
  host.set("module/nvidia/taint", "OE");
  expect_quiet();

  const auto with = [&](const std::string& path, const std::string& value,
                        const std::string& text) {
    const std::string before = folder.read("sys/" + path);
    host.set(path, value);
    text.empty() ? expect_quiet() : expect_only_warning(text);
    folder.write("sys/" + path, before);
  };
  with(host.gpu(0) + "/numa_node", "1", "another NUMA node");
  with(host.gpu(0) + "/numa_node", "-1", "");
  with(GpuHost::port(1) + "/counters/symbol_error", "17", "since its last reset: symbol_error 17");
  with(GpuHost::port(1) + "/counters/link_downed", "255", "stuck at its maximum");
  with(GpuHost::rdma(6) + "/fw_ver", "28.36.1010", "firmware of mlx5_6 is 28.36.1010");
  with(GpuHost::rdma(8) + "/fw_ver", "22.36.1010", "");
}

TEST_P(InspectSwitched, DamagedFilesNeitherCrashItNorGetLostInAResultFile) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(host.sysfs())) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(host.sysfs()));
  }
  std::ranges::sort(files);
  const std::array values{"",          "-1",  "0",         "255",    "Unknown",
                          "1e99 GT/s", "9: ", "4: ACTIVE", "0x10de", "0x030200"};
  std::mt19937 random(13);
  for (int round = 0; round < 25; ++round) {
    for (int i = 0; i < 30; ++i)
      host.set(files[random() % files.size()], values.at(random() % values.size()));
    const RankInfo rank{.hardware = read_hardware(host.sysfs())};
    EXPECT_EQ(rank_from_json(json_of(rank)), rank);
    EXPECT_THAT(judge(as_built).coverage, Not(IsEmpty()));
  }
}

}  // namespace
}  // namespace commgauge::testing
