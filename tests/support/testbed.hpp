// Tests on a cluster of network namespaces, whose links have known caps.
#pragma once

#include <unistd.h>

#include "analysis/diagnose/assess.hpp"
#include "support/launched.hpp"

namespace commgauge::testing {

// With an MTU of 9000, TCP carries 99.3% of 400 Mbit/s.
inline constexpr double payload_GBps = 0.05 * 0.993;

class TestbedTest : public ShellTest {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "the testbed needs root";
    // The kernel is asked directly, so that a broken rig fails instead of skipping.
    const Outcome probe = shell("unshare --net --mount --uts true");
    ASSERT_THAT(probe.code, ::testing::AnyOf(0, 1)) << probe.err;
    if (probe.code != 0) GTEST_SKIP() << "this machine cannot make namespaces: " << probe.err;
  }
  void TearDown() override {
    if (geteuid() == 0) rig("down");
  }

  [[nodiscard]] std::string environment() const {
    return fmt::format("export TESTBED_NAME=cg{} TESTBED_MPI={} TESTBED_TIMEOUT=150\n", getpid(),
                       open_mpi ? "openmpi" : "mpich");
  }

  Outcome rig(const std::string& arguments) {
    return shell(environment() + "\"$source/tests/rigs/testbed.sh\" " + arguments);
  }

  // Every host sends at 400 Mbit/s.
  void start(const std::string& hosts_and_switches, std::vector<std::string> faults = {}) {
    ASSERT_EXIT_CODE(rig("up " + hosts_and_switches), 0);
    faults.insert(faults.begin(), "tx all 400");
    for (const std::string& fault : faults) ASSERT_EXIT_CODE(rig("shape " + fault), 0) << fault;
  }

  Outcome run(const std::string& arguments) {
    return rig("run env LD_PRELOAD=$build/tests/ucx_yield.so $commgauge " + arguments +
               " --out result.json");
  }

  Assessment verdict() { return assess(saved("result.json")); }
};

}  // namespace commgauge::testing
