#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

class ProgressOfRanks : public LaunchedTest {
 protected:
  std::string on_terminal(const std::string& command) {
    folder.write("job", "stty cols 70; " + command);
    return shell("export build commgauge; TERM=xterm script -qec 'bash job' /dev/null").out;
  }

  // The soak makes it last long enough for a bar.
  const std::string job = "$commgauge check --budget 2 --soak 2 --out r.json";
};

TEST_F(ProgressOfRanks, AShortRunNamesItsStagesOnlyWhenVerbose) {
  EXPECT_EQ(launch(2, "bench barrier -n 2").err, "");
  EXPECT_EQ(launch(2, "bench barrier -n 2 -v").err, "commgauge: measuring barrier\n");
  EXPECT_EQ(launch(2, "bench barrier -n 2 -v --quiet").err, "");
}

TEST_F(ProgressOfRanks, TheBarReachesATerminalThroughAnyLocalLauncher) {
  for (const std::string& command : {launcher(2) + job, job + " --np 2"}) {
    const std::string screen = on_terminal(command);
    EXPECT_THAT(screen,
                ContainsRegex("\033\\[K\\[[#-]{10}\\] [ 0-9]{2}%, up to . s left: .{36}\r"));
  }
}

TEST_F(ProgressOfRanks, NoEscapeCodeReachesAFile) {
  on_terminal(launcher(2) + job + " >all 2>&1");
  on_terminal(launcher(2) + "sh -c '" + job + " 2>&1 | tee -a all'");
  on_terminal(launcher(2) + "sh -c 'exec " + job + " 2>&1' >>all");
  EXPECT_THAT(on_terminal(launcher(2) + job + " >>all"), HasSubstr(" left: "));
  EXPECT_EQ(count_in(folder.read("all"), "results saved"), 3);
  EXPECT_THAT(folder.read("all"), Not(HasSubstr("\033")));
}

TEST_F(ProgressOfRanks, ALogSaysWhatAStuckRunWaitsFor) {
  folder.write("rank", R"sh(if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 1 ]; then
        (until grep -qs '"ok"' r.json; do sleep 0.1; done; kill -STOP $$) >&- 2>&- &
      fi
      exec "$@")sh");
  const Outcome run = shell("timeout -k 5 100 " + launcher(2) +
                            "sh rank $commgauge bench latency --sizes 8 -n 2000000000 "
                            "--timeout 20 --out r.json");
  EXPECT_THAT(run.err, ContainsRegex("stuck for [0-9]+ s, waiting [^\n]*latency \\(8 B\\); the run "
                                     "times out in [0-9]+ s\n"));
}

}  // namespace
}  // namespace commgauge::testing
