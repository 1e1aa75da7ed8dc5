// `check` on SimGrid's fat tree, at 100 Gbit/s with static routes.
#include "support/shell.hpp"
#include "support/workloads.hpp"

namespace commgauge::testing {
namespace {

class Simulated : public ShellTest {
 protected:
  // Sixteen hosts of two rails, cabled in no order to leaves of four.
  Diagnosis on_rails(const std::string& settings, const std::string& command) {
    shell(settings +
          " SIM_RAILS=2 SIM_HOSTS_PER_LEAF=4 SIM_SHUFFLE=1 \"$source/tests/rigs/simulate.sh\" "
          "$build/tests/fat_tree.so 16 $commgauge " +
          command + " --endpoints rails -n 2 -w 0 --window 1 --out r.json");
    return diagnose(saved("r.json"));
  }

  // 64 hosts, on four leaves and sixteen spines.
  Diagnosis check(const std::string& settings) {
    const Outcome run =
        shell(settings +
              " \"$source/tests/rigs/simulate.sh\" $build/tests/fat_tree.so 64 $commgauge"
              " check -n 2 -w 0 --window 1 --link-size 256K --largest 1K --out r.json");
    Diagnosis diagnosis = diagnose(saved("r.json"));
    EXPECT_EQ(run.code, diagnosis.findings.empty() ? 0 : 1) << run.err << run.out;
    return diagnosis;
  }
};

TEST_F(Simulated, AHealthyTreePassesDespiteCollisions) {
  const Diagnosis diagnosis = check("");
  EXPECT_EQ(diagnosis.verdict, Verdict::pass);
  EXPECT_EQ(diagnosis.tiers.at(0).pairs + diagnosis.tiers.at(1).pairs, 64 * 63);
  // The message, and then its acknowledgement, cross two links of 1 us.
  EXPECT_NEAR(diagnosis.tiers.at(0).GBps.value(), 262.144 / (262.144 / 12.5 + 4), 0.05);
}

TEST_F(Simulated, CollisionsOnRailsAreUnknownUntilCheckClearsThem) {
  const Diagnosis links = on_rails("", "links --sizes 256K");
  EXPECT_EQ(links.verdict, Verdict::unknown);
  EXPECT_THAT(links.properties,
              Contains(HasSubstr("collisions of flows on the uplinks are likely")));
  EXPECT_EQ(links.switches.size(), 8);
  EXPECT_EQ(on_rails("", "check --link-size 256K --largest 1K").verdict, Verdict::pass);
}

TEST_F(Simulated, ANicIsNamedAloneAmongCollisions) {
  for (const char* command : {"links --sizes 256K", "check --link-size 256K --largest 1K"})
    EXPECT_THAT(keys_of(on_rails("SIM_DEGRADE=11:1:0=60", command)),
                ElementsAre("host node-5:1 send slow"));
}

TEST_F(Simulated, AReplayTakesAsLongAsCheckPredicts) {
  folder.write("w.txt", mixed_workload(256 * kibibyte, 20'000, 2, 4));
  const Outcome run = shell(
      "simulate() { SIM_HOSTS_PER_LEAF=8 \"$source/tests/rigs/simulate.sh\" "
      "$build/tests/fat_tree.so 16 $commgauge \"$@\"; }\n"
      "simulate check -n 2 -w 0 --window 1 --link-size 256K --largest 1M --out r.json >/dev/null\n"
      "simulate step w.txt --replay --from r.json -n 1");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.out, ContainsRegex("an error of [-+][0-4]\\..%"));
}

TEST_F(Simulated, PlantedFaultsAreNamedExactly) {
  std::vector<std::string> leaf;
  for (int host = 16; host < 32; ++host) leaf.push_back(fmt::format("node-{}", host));
  EXPECT_THAT(keys_of(check("SIM_DEGRADE=37:0:0=25,20:0:3=50,17:5:1=20")),
              UnorderedElementsAre("host node-37 send slow", "host node-0 receive slow",
                                   fmt::format("group {} send slow", fmt::join(leaf, ","))));
}

}  // namespace
}  // namespace commgauge::testing
