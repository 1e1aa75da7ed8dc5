// What each build has, and what it says of the rest.
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

using Build = ShellTest;

TEST_F(Build, ItLinksOnlyTheLibrariesThatItWasGiven) {
  const std::string linked = shell("ldd $commgauge").out;
  EXPECT_EQ(count_in(linked, "libmpi") > 0, build::has_mpi) << linked;
  EXPECT_EQ(count_in(linked, "libgloo") > 0, build::has_gloo) << linked;
}

TEST_F(Build, WhatIsLeftOutIsSaid) {
  const auto expect_said = [&](const std::string& command, const std::string& text) {
    const Outcome run = shell("$commgauge " + command);
    EXPECT_EQ(run.code, 2) << command;
    EXPECT_THAT(run.err, HasSubstr(text));
  };
  if (build::has_mpi && build::has_gloo) GTEST_SKIP() << "this build has everything";
  if (!build::has_mpi) expect_said("messages", "needs MPI");
  if (build::has_gloo) return expect_said("links --backend mpi", "this build has no MPI");
  expect_said("check --backend gloo",
              build::has_mpi ? "this build has no Gloo" : "needs MPI or Gloo");
}

}  // namespace
}  // namespace commgauge::testing
