#include <nlohmann/json.hpp>

#include "support/gpu_host.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

using InspectCommand = ShellTest;

TEST_F(InspectCommand, PrintsTheMapAndExitsWithTheVerdict) {
  const GpuHost host(folder, "host/sys", 4);
  const std::string inspect =
      "$commgauge inspect --sysfs host/sys --gpus 4 --nics 4 --expect 200Gb/s";
  EXPECT_THAT(shell(inspect).out, HasSubstr("Rails: mlx5_0, mlx5_1, mlx5_2, mlx5_3 at 200 Gb/sec"));
  const Outcome healthy = shell(inspect + " --verbose");
  ASSERT_EXIT_CODE(healthy, 0);
  EXPECT_THAT(healthy.out,
              AllOf(ContainsRegex("ffff:03:00.0 +1 +x16 at 2.5 GT/s +mlx5_2, mlx5_3"),
                    ContainsRegex("mlx5_3 .* MT4129 .* 28.39.1002 +a088:c203:0000:0003")));

  host.train(host.nic(3), "width", "8");
  const Outcome faulty = shell(inspect + " --format json");
  ASSERT_EXIT_CODE(faulty, 1);
  const auto json = nlohmann::json::parse(faulty.out);
  EXPECT_EQ(json.at("findings").at(0).at("symptom"), "hardware");
  EXPECT_EQ(json.at("findings").at(0).at("device"), "mlx5_3");
  EXPECT_EQ(json.at("hardware").at("gpus").size(), 4);
  EXPECT_THAT(shell(inspect + " --format csv").out, HasSubstr(",mlx5_3,drain\n"));
}

TEST_F(InspectCommand, TheUserSettlesWhichPortsAreRails) {
  const GpuHost host(folder, "host/sys", 8);
  for (int i = 2; i < 8; ++i) host.take_down(i);
  const std::string inspect = "$commgauge inspect --sysfs host/sys";
  ASSERT_EXIT_CODE(shell(inspect), 3);
  ASSERT_EXIT_CODE(shell(inspect + " --nics 2"), 0);
  ASSERT_EXIT_CODE(shell(inspect + " --rails mlx5_0,mlx5_1"), 0);
  ASSERT_EXIT_CODE(shell(inspect + " --rails mlx5_0,mlx5_2"), 1);
  ASSERT_EXIT_CODE(shell(inspect + " --rails mlx5_0,"), 2);
}

TEST_F(InspectCommand, AWrongFolderIsNoPass) {
  const GpuHost host(folder, "host/sys", 2);
  EXPECT_THAT(shell("$commgauge inspect --sysfs host").err, HasSubstr("give host/sys"));
  ASSERT_EXIT_CODE(shell("$commgauge inspect --sysfs nowhere"), 2);
  ASSERT_EXIT_CODE(shell("mkdir empty; $commgauge inspect --sysfs empty"), 3);
}

}  // namespace
}  // namespace commgauge::testing
