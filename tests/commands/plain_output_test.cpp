// What a verdict looks like to someone who has not read the manual.
#include <nlohmann/json.hpp>

#include <set>

#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class PlainOutput : public ShellTest {
 protected:
  void SetUp() override {
    ASSERT_EXIT_CODE(shell("cp $source/examples/{healthy,faulty}.json ."), 0);
  }

  std::string on_a_terminal(const std::string& command) {
    return shell("TERM=xterm script -qec \"" + command + "\" /dev/null").out;
  }
};

TEST_F(PlainOutput, AHealthyRunTakesADozenLinesAndSaysOnceThatThereIsNoGpu) {
  const Outcome brief = shell("$commgauge diagnose healthy.json");
  ASSERT_EXIT_CODE(brief, 0);
  EXPECT_LE(count_in(brief.out + brief.err, "\n"), 12U) << brief.out;
  EXPECT_THAT(brief.out, AllOf(::testing::StartsWith("PASS"), HasSubstr("all 56 pairs on 8 hosts"),
                               ContainsRegex("39[0-9] Mb/s"), Not(HasSubstr("libcuda"))));
  EXPECT_EQ(count_in(brief.out, "GPU"), 1U);
  EXPECT_THAT(shell("$commgauge diagnose healthy.json --verbose").out,
              AllOf(HasSubstr("libcuda"), HasSubstr("Tested: ")));
  EXPECT_THAT(shell("$commgauge show healthy.json --json").out, HasSubstr("libcuda"));
}

TEST_F(PlainOutput, AFindingSaysWhatWhyAndWhatToDo) {
  EXPECT_THAT(
      shell("$commgauge diagnose faulty.json").out,
      ContainsRegex("1\\. h2 is slow to send\\.\n +Why: +The rate is [0-9.]+ Mb/s, 25% of the "
                    "39[0-9] Mb/s.*\n +What to do: Drain h2\\."));
}

TEST_F(PlainOutput, OnlyATerminalGetsColourAndNotWithNoColor) {
  const std::string command = "$commgauge diagnose faulty.json";
  EXPECT_THAT(on_a_terminal("NO_COLOR= " + command), HasSubstr("\033[1;31mFAIL"));
  for (const std::string& out :
       {shell(command).out, on_a_terminal("NO_COLOR=1 " + command),
        on_a_terminal(command + " | cat"), on_a_terminal(command + " --json")})
    EXPECT_THAT(out, AllOf(HasSubstr("h2"), Not(HasSubstr("\033[1"))));
}

TEST_F(PlainOutput, EachSubjectHasOneEntryWhateverTheInputsAdd) {
  const Outcome outcome = shell(
      "$commgauge show healthy.json --op alltoall --format csv | awk -F, 'NR == 1 || $9 < 2000' "
      ">small.csv\n"
      "$commgauge diagnose healthy.json small.csv --all-runs --expect 400Mb/s --json");
  std::set<std::string> subjects;
  const auto diagnosis = nlohmann::json::parse(outcome.out);
  for (const auto& entry : diagnosis.at("coverage"))
    EXPECT_TRUE(subjects.insert(entry.at("subject").get<std::string>()).second) << entry;
  EXPECT_TRUE(subjects.contains("the line rate"));
}

TEST_F(PlainOutput, ShowPrintsOneOperationButSavesThemAll) {
  const Outcome outcome =
      shell("$commgauge show healthy.json --op all_reduce --json --out all.json");
  ASSERT_EXIT_CODE(outcome, 0);
  EXPECT_EQ(outcome.results().records, records_of(saved("healthy.json"), Operation::allreduce));
  EXPECT_THAT(outcome.err, HasSubstr("only allreduce"));
  EXPECT_EQ(saved("all.json").records, saved("healthy.json").records);
  folder.write("bare.csv", "ranks,bytes,time_us\n8,1024,50\n");
  const Outcome needed = shell("$commgauge show healthy.json bare.csv --op allreduce --json");
  EXPECT_EQ(needed.results().records.size(), saved("healthy.json").records.size() + 1);
  EXPECT_THAT(needed.err, HasSubstr("all operations are shown"));
  const Outcome none = shell("$commgauge show healthy.json --op incast");
  ASSERT_EXIT_CODE(none, 2);
  EXPECT_THAT(none.err, AllOf(HasSubstr("no incast"), HasSubstr("allreduce")));
}

TEST_F(PlainOutput, DiagnoseWritesAPageWithItsVerdictAndNoPrivateFolder) {
  const Outcome outcome = shell(
      "mkdir -p home/ada/runs; cp faulty.json healthy.json home/ada/runs\n"
      "$commgauge diagnose $PWD/home/ada/runs/*.json --expect 1Gb/s --report page.html");
  ASSERT_EXIT_CODE(outcome, 1);
  EXPECT_THAT(folder.read("page.html"),
              AllOf(HasSubstr("slower than its line rate"), Not(HasSubstr("/ada"))));
  ASSERT_EXIT_CODE(shell("$commgauge diagnose - --report piped.html <faulty.json"), 1);
  EXPECT_THAT(folder.read("piped.html"), HasSubstr("h2 is slow to send"));
}

}  // namespace
}  // namespace commgauge::testing
