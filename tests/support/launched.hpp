// Tests on real local ranks, with the fault shim preloaded.
#pragma once

#include "support/shell.hpp"

namespace commgauge::testing {

using build::open_mpi;

// A setting that saves most of the time of first touching gigabytes.
inline constexpr const char* huge_pages = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1";

class LaunchedTest : public ShellTest {
 protected:
  // The launcher and its flags, up to the program. `settings` is the environment of the ranks.
  static std::string launcher(int ranks, const std::string& settings = "") {
    const char* const flags = open_mpi ? "--allow-run-as-root --oversubscribe --mca plm_rsh_agent "
                                         "false --mca pml ob1 --mca btl ^tcp,openib,ofi,uct"
                                       : "-launcher fork -hosts localhost -genv UCX_TLS sm,self";
    return fmt::format(
        "{} {} -n {} env LD_PRELOAD=$build/tests/mpi_faults.so:$build/tests/ucx_yield.so {} ",
        build::mpiexec, flags, ranks, settings);
  }

  Outcome launch(int ranks, const std::string& arguments, const std::string& settings = "") {
    return shell("timeout -k 5 200 " + launcher(ranks, settings) + "$commgauge " + arguments);
  }

  // A run that must succeed, with every record verified.
  Results measure(int ranks, const std::string& arguments, const std::string& settings = "") {
    const Outcome run = launch(ranks, arguments + " --format json", settings);
    EXPECT_EQ(run.code, 0) << run.err;
    Results results = run.results();
    EXPECT_THAT(results.records, Not(IsEmpty()));
    for (const Record& record : results.records) {
      // MPI has no average, and MPICH and NCCL lack some operations in place.
      const bool may_lack = record.method->reduction == Reduction::avg || record.in_place;
      if (record.status == Status::skipped && may_lack) continue;
      EXPECT_EQ(record.status, Status::ok) << record.reason.view();
      EXPECT_TRUE(record.method->verified.value_or(has(record.op, trait::sizeless)))
          << name_of(record.op);
    }
    return results;
  }

  // On shared cores `check` may give any verdict, but it must run to its end and find no damage.
  static void expect_finished(const Outcome& run, const Results& results) {
    EXPECT_THAT(run.code, ::testing::AnyOf(0, 1, 3)) << run.err;
    EXPECT_TRUE(is_complete(results)) << run.err;
    for (const Record& record : results.records) {
      EXPECT_THAT(record.status, ::testing::AnyOf(Status::ok, Status::skipped))
          << record.reason.view();
    }
  }
};

}  // namespace commgauge::testing
