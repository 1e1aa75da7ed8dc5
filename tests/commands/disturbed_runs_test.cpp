// Runs of the testbed in which a fault was planted, and --strict in every command that takes it.
#include <nlohmann/json.hpp>

#include "support/checked.hpp"
#include "support/facts.hpp"
#include "support/gpu_host.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class PlantedRun : public ShellTest {
 protected:
  Assessment assess_case(const std::string& name) {
    shell(fmt::format("gunzip <\"$source/tests/cases/{}.json.gz\" >r.json", name));
    return assess(saved("r.json"));
  }
};

// h3's port was down for 1 s in every 9, which made h7 late at times.
TEST_F(PlantedRun, AFlappingPortIsBlamedAlone) {
  const Assessment assessment = assess_case("flapping-port");
  EXPECT_THAT(blame_in(assessment), ElementsAre(blame_on<cause::LinkFlapped>("data0")));
  EXPECT_THAT(keys_of(assessment), ElementsAre("host h3 both intermittent"));
  EXPECT_THAT(assessment.decisions.excluded, ElementsAre("h3"));
}

// h5's process was stopped for 80 ms in every 100, on cores that all ranks shared.
TEST_F(PlantedRun, AStoppedRankIsNotDrained) {
  const Assessment assessment = assess_case("stopped-rank");
  EXPECT_THAT(the_only<cause::RankStarved>(assessment).ranks, ElementsAre("h5:0"));
  ASSERT_EQ(assessment.faults.size(), 1);
  EXPECT_EQ(assessment.faults[0].action, Action::confirm_first);
}

// Only the path between h0 and h2 was cut, on Gloo.
TEST_F(PlantedRun, ACutPathDrainsNobody) {
  const Assessment assessment = assess_case("one-cut-path");
  EXPECT_THAT(keys_of(assessment), ElementsAre("pair h0,h2 both unreachable"));
  EXPECT_EQ(assessment.faults.at(0).action, Action::look_further);
}

using StrictFlag = ShellTest;

TEST_F(StrictFlag, FailsAResultFileOnAWarningAndIsKeptInIt) {
  std::mt19937 random(6);
  Results results = healthy_check(4, 0.005, random);
  results.provenance[0].ranks[2].counters = {{"eth0 rx_errors", "7"}};
  const auto save = [&] {
    std::ostringstream out;
    write_result_file(out, results);
    folder.write("r.json", out.str());
  };
  save();
  ASSERT_EXIT_CODE(shell("$commgauge diagnose r.json"), 0);
  const Outcome strict = shell("$commgauge diagnose r.json --strict --format scontrol");
  ASSERT_EXIT_CODE(strict, 1);
  EXPECT_THAT(strict.out, Not(HasSubstr("scontrol")));
  EXPECT_EQ(shell("$commgauge place r.json --nodes 3 --strict | sort").out, "h0\nh1\nh3\n");
  results.provenance[0].criteria.value().strict = true;
  save();
  ASSERT_EXIT_CODE(shell("$commgauge diagnose r.json"), 1);
}

TEST_F(StrictFlag, FailsAnInspectionOnAWarning) {
  const GpuHost host(folder, "sys", 4);
  folder.write("sys/" + GpuHost::port(1) + "/counters/symbol_error", "17");
  const std::string inspect = "$commgauge inspect --sysfs sys --node-name h0 --format json";
  ASSERT_EXIT_CODE(shell(inspect), 0);
  const Outcome strict = shell(inspect + " --strict");
  ASSERT_EXIT_CODE(strict, 1);
  const auto json = nlohmann::json::parse(strict.out);
  EXPECT_EQ(json.at("findings").at(0).at("symptom"), "warning");
  EXPECT_EQ(json.at("findings").at(0).at("action"), "look_further");
  EXPECT_TRUE(json.at("excluded_hosts").empty());
  EXPECT_TRUE(json.at("healthy_hosts").empty());
}

}  // namespace
}  // namespace commgauge::testing
