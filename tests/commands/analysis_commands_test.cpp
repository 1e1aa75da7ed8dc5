// The commands that need no MPI.
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class Commands : public ShellTest {
 protected:
  void SetUp() override {
    std::filesystem::copy(COMMGAUGE_SOURCE "/tests/samples/version-1.json", folder / "r.json");
  }
};

TEST_F(Commands, ShowPrintsEveryFormatAndOnlyDisplays) {
  const Outcome table = shell("$commgauge show r.json --unit Gb/s");
  ASSERT_EXIT_CODE(table, 0);
  EXPECT_THAT(table.out,
              AllOf(HasSubstr("One-way bandwidth in Gb/s"), HasSubstr("allreduce on 4 ranks")));
  EXPECT_TRUE(shell("$commgauge show r.json --format json").results() == saved("r.json"));
  EXPECT_EQ(shell("$commgauge show r.json --format csv | $commgauge show - --out copy.json").code,
            0);
  EXPECT_TRUE(saved("copy.json").records == saved("r.json").records);
}

TEST_F(Commands, DiagnoseExitsWithItsVerdict) {
  const Outcome fault = shell("$commgauge diagnose r.json --format json --healthy-hosts good");
  ASSERT_EXIT_CODE(fault, 1);
  EXPECT_THAT(
      fault.out,
      ContainsRegex("\"verdict\": \"fail\".*\"kind\": \"host\",.*\"h2\".*\"direction\": \"send\""));
  EXPECT_EQ(folder.read("good"), "h0\nh1\nh3\n");
  EXPECT_EQ(shell("$commgauge show r.json --format csv | grep -E '^(op|bandwidth),' | grep -v ,h2, "
                  "| $commgauge diagnose -")
                .code,
            0);
  EXPECT_EQ(shell("echo op,src,dst,bytes,time_us | $commgauge diagnose -").code, 3);
  EXPECT_EQ(shell("$commgauge diagnose r.json --healthy-hosts ./r.json").code, 2);
  EXPECT_EQ(shell("$commgauge diagnose missing.json").code, 2);
  EXPECT_EQ(shell("$commgauge diagnose r.json --expect fast").code, 2);
}

TEST_F(Commands, AFullDiskIsNoSuccess) {
  EXPECT_EQ(shell("$commgauge show r.json >/dev/full").code, 3);
}

}  // namespace
}  // namespace commgauge::testing
