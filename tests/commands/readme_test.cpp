#include "support/logs.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

using Readme = ShellTest;

TEST_F(Readme, ItsCommandsGiveTheExitCodesAndTheOutputShown) {
  std::string printed;
  const std::string commands = shell(
                                   "ln -s $build build; ln -s $source/examples; grep '^    "
                                   "build/commgauge' $source/README.md")
                                   .out;
  for (const std::string& command : lines_of(commands)) {
    const Outcome run = shell(command);
    ASSERT_EXIT_CODE(run, command.find("# exits 1") == std::string::npos ? 0 : 1) << command;
    printed += run.out;
  }
  EXPECT_GE(count_in(commands, "\n"), 5);
  const std::string shown = shell("sed -n '/^    FAIL/,/^$/s/^    //p' $source/README.md").out;
  EXPECT_THAT(shown, HasSubstr("FAIL"));
  EXPECT_THAT(printed, HasSubstr(shown));
}

TEST_F(Readme, EveryLinkInTheManualLeadsSomewhere) {
  const Outcome run = shell(R"sh(cd $source; for page in README.md CHANGELOG.md $(find docs -name "*.md"); do
      for link in $(grep -oP '\w\]\(\K[^) ]+(?=\))' $page); do
        found=yes
        file=$(dirname $page)/${link%%#*}; [[ $link != \#* ]] || file=$page
        [[ -e $file ]] || echo $page $link
        [[ $link != *\#* ]] || sed -n 's/^#* //p' $file | tr 'A-Z ' a-z- | tr -d '`' | grep -qx "${link#*#}" || echo $page $link
      done
    done
    [[ $found ]] || echo no links were found)sh");
  EXPECT_EQ(run.out + run.err, "");
}

}  // namespace
}  // namespace commgauge::testing
