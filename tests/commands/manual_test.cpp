#include "support/logs.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

using Manual = ShellTest;

TEST_F(Manual, ItsCommandsGiveTheExitCodesAndTheOutputShown) {
  const Outcome run = shell("$source/scripts/check-manual.py $commgauge");
  ASSERT_EXIT_CODE(run, 0) << run.out;
}

TEST_F(Manual, AWrongOutputExitCodeOrFlagInItIsFound) {
  const std::string command = "    $ commgauge place examples/faulty.json --nodes 2 2>/dev/null";
  const auto check = [&](const std::string& page) {
    folder.write("page.md", "# A page\n\n" + page);
    return shell("$source/scripts/check-manual.py $commgauge page.md").code;
  };
  const std::string right = command + "\n    h0\n    h1\n";
  EXPECT_EQ(check(right), 0);
  EXPECT_EQ(check(command + "\n    h0\n    h2\n"), 1);
  EXPECT_EQ(check(command + "  # exits 1\n    h0\n    h1\n"), 1);
  EXPECT_EQ(check(right + "\nThen:\n\n    commgauge place run.json --hosts 2\n"), 1);
}

TEST_F(Manual, EveryLinkInTheManualLeadsSomewhere) {
  const Outcome run =
      shell(R"sh(cd $source; for page in README.md CHANGELOG.md $(find docs -name "*.md"); do
      for link in $(grep -oP '\w\]\(\K[^) ]+(?=\))' $page); do
        found=yes
        file=$(dirname $page)/${link%%#*}; [[ $link != \#* ]] || file=$page
        [[ -e $file ]] || echo $page $link
        [[ $link != *\#* ]] || sed -n 's/^#* //p' $file | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-' | grep -qx "${link#*#}" || echo $page $link
      done
    done
    [[ $found ]] || echo no links were found)sh");
  EXPECT_EQ(run.out + run.err, "");
}

}  // namespace
}  // namespace commgauge::testing
