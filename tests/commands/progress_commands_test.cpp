#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class ProgressOfCommands : public ShellTest {
 protected:
  // A table that arrives through a pipe after so many seconds.
  static std::string late_table(int seconds) {
    return fmt::format("(sleep {}; echo op,bytes,ranks,time_us; echo allreduce,8,4,9) | ", seconds);
  }

  std::string on_terminal(const std::string& command) {
    folder.write("job", "stty cols 60; " + command);
    return shell("TERM=xterm commgauge=$commgauge script -qec 'bash job' /dev/null").out;
  }
};

TEST_F(ProgressOfCommands, ALogGetsALineOnlyAfterTenSeconds) {
  const Outcome run =
      shell(late_table(2) + "$commgauge show - 2>short &\n" + late_table(12) +
            "$commgauge show - --quiet 2>quiet &\n" + late_table(12) + "$commgauge show -; wait");
  EXPECT_THAT(run.err, ContainsRegex("^commgauge: reading standard input: 1. s so far\n$"));
  EXPECT_EQ(folder.read("short") + folder.read("quiet"), "");
}

TEST_F(ProgressOfCommands, ABarFitsTheTerminalAndIsErasedBeforeTheResults) {
  const std::string screen = on_terminal(late_table(2) + "$commgauge show - --format csv");
  EXPECT_THAT(screen, ContainsRegex("\r\033\\[K. s so far: reading standard input {26}\r\033\\[K"));
  EXPECT_THAT(screen.substr(screen.rfind("\033[K") + 3), ::testing::StartsWith("op,"));
  EXPECT_THAT(on_terminal(late_table(2) + "$commgauge show - --format csv 2>log"),
              Not(HasSubstr("\033")));
  EXPECT_EQ(folder.read("log"), "");
}

}  // namespace
}  // namespace commgauge::testing
