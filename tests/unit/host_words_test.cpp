// The wording of what is found on hosts. No other test of that reads a sentence.
#include "words/diagnosis/host_words.hpp"
#include "support/host_builds.hpp"
#include "support/matchers.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge::testing {
namespace {

Fault fault_on_hosts(const Names& hosts, const KnownCause& cause, Action action) {
  return {.hosts = hosts,
          .endpoints = hosts,
          .pattern = pattern::CauseAlone{.is_in_cluster = true},
          .signs = {sign::OfCause{cause}},
          .cause = cause,
          .action = action};
}

TEST(HostWords, InspectSaysWhatIsWrongWhyAndWhatToDo) {
  BuiltHost host({});
  host.hardware.nics[3].ports[0].rate = "200 Gb/sec";
  const Diagnosis diagnosis = inspect("h", host.hardware);
  ASSERT_EQ(diagnosis.findings.size(), 1);
  EXPECT_EQ(diagnosis.findings[0].summary, "mlx5_3 runs at 200 Gb/s of 400 Gb/s");
  EXPECT_EQ(diagnosis.findings[0].evidence,
            "Its port reports 200 Gb/sec. It is taken for a rail, since it has the same model and "
            "PCIe position as the rails that are up.");
  EXPECT_EQ(diagnosis.findings[0].next_step,
            "Drain h. Reseat or replace the cable of mlx5_3, and check its switch port.");
  EXPECT_THAT(diagnosis.basis, HasSubstr("of h reports about 8 GPUs and 8 network ports"));
}

TEST(HostWords, OnlyAHostThatIsToBeDrainedIsToldSo) {
  for (const KnownCause& cause :
       std::vector<KnownCause>{cause::PortDown{"mlx5_1"}, cause::SlowPort{"mlx5_1"},
                               cause::NoRailUp{}, cause::LinkTrainedDown{.behind = {{"mlx5_1"}}}}) {
    const auto step = [&](Action action) {
      return describe(fault_on_hosts({"h1"}, cause, action), RateUnit::gigabytes).next_step;
    };
    EXPECT_THAT(step(Action::drain), ContainsRegex("^Drain h1\\. (Reseat|Check) "));
    for (const Action action : {Action::confirm_first, Action::look_further})
      EXPECT_THAT(step(action), ContainsRegex("^(Reseat|Check) "));
  }
}

TEST(HostWords, InAClusterACauseNamesItsHosts) {
  EXPECT_EQ(summary_of(fault_on_hosts({"h3"}, cause::PortDown{"mlx5_1"}, Action::drain)),
            "On h3, mlx5_1 is down");
  const cause::GpusShareNic sharing{{{0, 1}, "mlx5_0"}, 2, 1, 2, {{"NCCL_IB_HCA", "mlx5_0"}}};
  const Finding finding =
      describe(fault_on_hosts({"h0", "h1"}, sharing, Action::look_further), RateUnit::gigabytes);
  EXPECT_EQ(finding.summary, "On 2 hosts, several GPUs send through one NIC");
  EXPECT_EQ(finding.evidence, "Local ranks 0-1 share mlx5_0, and 2 ranks use 1 of 2 active ports.");
  EXPECT_EQ(finding.next_step, "Unset or correct NCCL_IB_HCA=mlx5_0.");
}

TEST(HostWords, ACauseStandsBehindWhatWasMeasured) {
  const cause::LinkTrainedDown link{"0000:51:00.0", {{"mlx5_2"}}, {{8, 16}}, {{8, 32}}};
  const Names rails{"h1:2", "h1:3"};
  const Finding finding = describe(Fault{.hosts = {"h1"},
                                         .endpoints = rails,
                                         .pattern = pattern::SlowLoadedRails{.endpoints = rails},
                                         .signs = {sign::CauseFound{link}},
                                         .cause = link,
                                         .nics_of_endpoints = {{"h1:2", {"mlx5_2"}}}},
                                   RateUnit::gigabytes);
  EXPECT_EQ(finding.summary, "h1:2 (mlx5_2), h1:3 are slow while all rails of the host send");
  EXPECT_EQ(
      finding.evidence,
      "The likely cause: PCIe switch 0000:51:00.0 has trained at x8 of x16 and 8 of 32 GT/s.");
}

TEST(HostWords, AGapSaysHowToCloseIt) {
  const auto words = [](const HostReason& reason) {
    return describe_reason(reason, {"h0", "h1"}, RateUnit::gigabytes);
  };
  const RailQuestion idle{.ports = {"mlx5_1", "mlx5_3"}};
  EXPECT_THAT(words(reason::RailsUnclear{idle, 4}),
              AllOf(HasSubstr("mlx5_1, mlx5_3 are down."), HasSubstr("give --nics 4")));
  EXPECT_THAT(words(reason::RailsUnclearOnHosts{idle}),
              AllOf(HasSubstr("On h0, h1: mlx5_1"), HasSubstr("NCCL_IB_HCA")));
  EXPECT_THAT(words(reason::GpusWithoutRank{"h0", 4, {2, 2}, 4, true}),
              AllOf(HasSubstr("h0 has 4 GPUs, and its 2 ranks found 2. Start"),
                    HasSubstr("--gpus-per-node=4")));
}

TEST(HostWords, AWarningNamesItsHosts) {
  const auto words = [](const HostWarning& warning) {
    return describe_warning(warning, RateUnit::gigabytes);
  };
  EXPECT_THAT(words(warning::CautionOnHosts{caution::LittleLockedMemory{65536}, {"h0", "h1"}}),
              ContainsRegex("^On h0: Locked memory is limited to 64 KiB.* Likewise on h1.$"));
  EXPECT_THAT(words(warning::DetourOnHosts{detour::NoGpuDirect{{"mlx5_0"}}, {"h1"}}),
              ContainsRegex("^On h1: NCCL has no GPUDirect RDMA on mlx5_0.*nvidia_peermem"));
  EXPECT_EQ(words(warning::OddSetUp{{SetUpName::Kind::firmware, "MT4129"}, {"1"}, {"2"}, {"h2"}}),
            "The firmware of MT4129 is 1 on h2, but 2 elsewhere.");
}

}  // namespace
}  // namespace commgauge::testing
