// What someone types who has not read the manual.
#include <regex>

#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class FirstGuesses : public ShellTest {
 protected:
  void SetUp() override {
    std::filesystem::copy(COMMGAUGE_SOURCE "/tests/samples/version-1.json", folder / "r.json");
  }
};

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

TEST_F(FirstGuesses, EachHelpStartsWithExamplesOfItsOwnFlags) {
  const auto commands = matches(shell("$commgauge help").out, "\n  ([a-z]+)  ");
  ASSERT_THAT(commands, ::testing::Contains("diagnose"));
  for (const std::string& command : commands) {
    const std::string help = shell("$commgauge help " + command).out;
    EXPECT_EQ(help, shell("$commgauge " + command + " --help").out);
    const std::size_t usage = help.find("Usage:");
    const auto examples = matches(help.substr(0, usage), "commgauge (" + command + ".*)");
    EXPECT_FALSE(examples.empty()) << command;
    for (const std::string& example : examples) {
      for (const std::string& flag : matches(example, " (--?[a-z-]+)"))
        EXPECT_THAT(help.substr(usage), ContainsRegex("[ ,]" + flag + "[ ,]")) << example;
    }
  }
}

TEST_F(FirstGuesses, JsonIsShortForTheFormat) {
  EXPECT_TRUE(shell("$commgauge show r.json --json").results() == saved("r.json"));
  EXPECT_EQ(shell("$commgauge show r.json --json --format csv").code, 2);
}

TEST_F(FirstGuesses, RatesComeInTheUnitOfTheLineRateUnlessOneIsChosen) {
  // Each pair moves 1 MB in 40 ms.
  const std::string diagnose =
      "(echo op,src,dst,bytes,time_us; for a in a b c; do for b in a b c; do "
      "[ $a = $b ] || echo bandwidth,$a,$b,1000000,40000; done; done) | $commgauge diagnose - ";
  for (const auto& [flags, rate] : {std::pair{"--expect 200Mb/s", "200(\\.0*)? Mb/s"},
                                    {"--expect 25MBps", "25(\\.0*)? MB/s"},
                                    {"--expect 0.2Gbit/s", "0\\.20* Gb/s"},
                                    {"", "200 Mb/s"},
                                    {"--unit Gb/s", "0\\.2 Gb/s"},
                                    {"--unit MB/s --expect 200Mb/s", "25(\\.0*)? MB/s"},
                                    {"--expect 200Mb/s --unit GB/s", "0\\.0250* GB/s"}}) {
    const Outcome outcome = shell(diagnose + flags);
    ASSERT_EXIT_CODE(outcome, 0);
    EXPECT_THAT(outcome.out, ContainsRegex(rate)) << flags;
  }
}

TEST_F(FirstGuesses, APageIsNotWrittenUnderTheNameOfAnotherFormat) {
  const Outcome outcome = shell("$commgauge report r.json --out r.PDF");
  ASSERT_EXIT_CODE(outcome, 2);
  EXPECT_THAT(outcome.err, HasSubstr("name it r.html"));
  EXPECT_FALSE(std::filesystem::exists(folder / "r.PDF"));
}

}  // namespace
}  // namespace commgauge::testing
