// What the scripts of examples/slurm do where a command is elsewhere, or missing.
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class SlurmScripts : public ShellTest {
 protected:
  // A shell stands in for a slurmd in /opt, and starts the prolog with no PATH, as that does.
  Outcome run_prolog(const std::string& program) {
    folder.write("opt/bin/scontrol", "#!/bin/sh\necho a; echo b\n");
    folder.write("opt/bin/squeue", "#!/bin/sh\n");
    folder.write("passes", "#!/bin/sh\necho \"$1 $RANK of $WORLD_SIZE\" >ran\n");
    return shell(fmt::format(
        R"sh(mkdir -p opt/sbin metrics; cp /bin/sh opt/sbin/slurmd; chmod +x opt/bin/* passes
        cp -r $source/examples/slurm .
        echo "COMMGAUGE={} RESULTS=$PWD METRICS=$PWD/metrics; logger() {{ echo \"\$*\" >>log; }}" >>slurm/settings.sh
        env -i SLURM_JOB_ID=7 SLURM_JOB_NODELIST=a,b SLURMD_NODENAME=b opt/sbin/slurmd -c 'slurm/prolog.sh; exit $?')sh",
        program));
  }
};

TEST_F(SlurmScripts, ThePrologFindsTheSlurmThatStartedIt) {
  ASSERT_EXIT_CODE(run_prolog("./passes"), 0);
  EXPECT_EQ(folder.read("ran"), "check 1 of 2\n");
}

TEST_F(SlurmScripts, APrologThatCannotCheckSaysSoAndDrainsNobody) {
  ASSERT_EXIT_CODE(run_prolog("./missing"), 0);
  EXPECT_THAT(folder.read("log"), HasSubstr("job 7 starts unchecked"));
  EXPECT_THAT(folder.read("metrics/commgauge-prolog.prom"), HasSubstr(R"(verdict="unknown"} 1)"));
  ASSERT_EXIT_CODE(run_prolog("./passes"), 0);
  EXPECT_EQ(shell("ls metrics").out, "");
}

TEST_F(SlurmScripts, AHealthCheckThatCannotRunLeavesNoOldVerdict) {
  folder.write("commgauge-inspect.prom", R"(commgauge_verdict{verdict="pass"} 1)");
  shell(
      R"sh(cp -r $source/examples/slurm .; echo "COMMGAUGE=false METRICS=$PWD; logger() { :; }" >>slurm/settings.sh
      slurm/health-check.sh)sh");
  EXPECT_THAT(folder.read("commgauge-inspect.prom"),
              AllOf(HasSubstr(R"(verdict="unknown"} 1)"), Not(HasSubstr("pass"))));
}

// Of ten nodes, h0 has the state FAIL.
TEST_F(SlurmScripts, ANodeThatIsOutOfServiceCountsAndKeepsItsReason) {
  folder.write("bin/sinfo",
               "#!/bin/sh\ncase $* in *fail*) echo h0;; *--states*) ;; *) seq -f h%g 0 9;; esac\n");
  folder.write("bin/scontrol", "#!/bin/sh\necho \"$*\" >>calls\n");
  folder.write("bin/blames",
               "#!/bin/sh\necho \"scontrol update NodeName=$1 State=DRAIN\"; exit 1\n");
  const Outcome run = shell(R"sh(chmod +x bin/*; cp -r $source/examples/slurm .
      echo "COMMGAUGE=blames SLURM_BIN=$PWD/bin; logger() { :; }" >>slurm/settings.sh
      for node in h0 h1; do slurm/drain.sh $node; echo $?; done; cat calls)sh");
  EXPECT_EQ(run.out, "1\n3\n");
  EXPECT_THAT(run.err, HasSubstr("2 of 10 nodes would be out of service"));
}

}  // namespace
}  // namespace commgauge::testing
